"""What `memslope.watch` returns."""

from __future__ import annotations

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from . import _attachment, _notebook
from ._reading import Result, read_result
from ._watcher import BadInput, Watcher
from .results import Finding, Peak, Trend


def complain(problem: str) -> None:
    """A warning would not do: a filter can turn it into an error in the user's code."""
    with suppress(Exception):
        sys.stderr.write(f"memslope: {problem}\n")


class Run:
    """Watches a `with` block. Afterwards it has the findings, and prints as the report."""

    def __init__(
        self,
        explain: bool,
        out: str | os.PathLike[str] | None,
        max_slope: str | int | None,
        max_peak: str | int | None,
    ) -> None:
        if not isinstance(explain, bool):
            raise TypeError(f"explain is True or False, not {explain!r}")
        bounds = {"max-slope": max_slope, "max-peak": max_peak}
        self._options = [f"--{name}={size}" for name, size in bounds.items() if size is not None]
        self._options += ["--explain"] if explain else []
        self._out = None if out is None else Path(out).absolute()
        self._owner: int | None = None  # the process that entered the block
        self._cleanup = ExitStack()
        self._watching: tuple[Watcher, Path] | None = None
        self._has_ended = False
        self._result: Result | None = None
        self._problem = "it was interrupted"

    def __enter__(self) -> Run:
        if self._owner is not None:
            raise RuntimeError("each block needs a memslope.watch() of its own")
        self._owner = os.getpid()
        with ExitStack() as cleanup:
            try:
                self._watching = self._start(cleanup)
            except BadInput as error:
                raise ValueError(f"memslope.watch: {error}") from None
            except Exception as error:
                self._fail(error)
            else:
                self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        watching, self._watching, self._has_ended = self._watching, None, True
        try:
            with self._cleanup:
                if os.getpid() != self._owner:
                    self._problem = "only the process that entered the block gets one"
                elif watching:
                    watcher, folder = watching
                    self._result = read_result(watcher.finish(), folder)
        except Exception as error:
            self._fail(error)

    def _start(self, cleanup: ExitStack) -> tuple[Watcher, Path]:
        folder = self._out or Path(tempfile.mkdtemp(prefix="memslope-")).absolute()
        if not self._out:
            cleanup.callback(self._unless_forked, shutil.rmtree, folder, ignore_errors=True)
        watcher = Watcher([f"--out={folder}", *self._options], cleanup)
        if paths := watcher.paths_to_attach():
            try:
                cleanup.callback(self._unless_forked, _attachment.detach, _attachment.attach(paths))
            except OSError as error:
                complain(f"there will be only the kernel's figures: {error}")
        watcher.wait_until_measuring()
        atexit.register(self.__exit__)  # for a block that is never left
        cleanup.callback(atexit.unregister, self.__exit__)
        return watcher, folder

    def _unless_forked(self, undo: Callable[..., None], *arguments: Any, **options: Any) -> None:
        if os.getpid() == self._owner:
            undo(*arguments, **options)

    def _fail(self, error: Exception) -> None:
        self._problem = str(error)
        complain(f"this block gets no report: {error}")

    def _check_ended(self) -> None:
        if not self._has_ended:
            raise RuntimeError(
                "memslope.watch() has a result only after its `with` block has ended"
            )

    def _measured(self) -> Result:
        self._check_ended()
        if not self._result:
            raise RuntimeError(str(self))
        return self._result

    @property
    def trend(self) -> Trend:
        return self._measured().trend

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What grows, the largest first."""
        return self._measured().findings

    @property
    def peak(self) -> Peak | None:
        return self._measured().peak

    @property
    def record(self) -> dict[str, Any]:
        """All of results.json."""
        return self._measured().record

    @property
    def passed(self) -> bool:
        """Whether memory was judged, and kept within its bounds, or else did not grow."""
        self._check_ended()
        return self._result is not None and self._result.passed

    def __str__(self) -> str:
        self._check_ended()
        if not self._result:
            return f"memslope: this block has no report: {self._problem}"
        return self._result.text

    def __repr__(self) -> str:
        # Debuggers and tracebacks call this at any time.
        return str(self) if self._has_ended else "<memslope.watch(), whose block has not ended>"

    def _repr_html_(self) -> str | None:
        return _notebook.framed(self._result.html) if self._result else None
