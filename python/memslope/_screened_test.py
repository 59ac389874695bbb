"""Screens a marked test in a forked process, from the user's pytest.

`_test_server` is the other side. A test that does not pass here is left to `watch`.
"""

from __future__ import annotations

import ctypes
import json
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from ._command import PROGRAM
from ._fork_server import PR_SET_PDEATHSIG
from ._request import leave_request, name_in_file


class Screen:
    """A `memslope screen`, whose pytest has collected some files."""

    def __init__(self, config: pytest.Config, files: list[Path]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="memslope-")
        leave_request(config, Path(self._scratch.name), files=[str(file) for file in files])
        server = [sys.executable, "-m", "memslope._test_server", self._scratch.name]
        prctl = ctypes.CDLL(None).prctl
        self._process = subprocess.Popen(
            [str(PROGRAM), "screen", "--", *server],
            cwd=config.invocation_params.dir,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGTERM),
        )

    def answer_to(self, task: dict[str, Any]) -> Any:
        """Returns None if it cannot fork, or has ended."""
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):
            self._process.stdin.write(json.dumps(task).encode() + b"\n")
            self._process.stdin.flush()
        return json.loads(self._process.stdout.readline() or "null")

    def close(self) -> None:
        """It interrupts a test that is still running, and lets its pytest finish."""
        self._process.terminate()
        with suppress(OSError):
            self._process.communicate()
        with suppress(OSError):
            self._scratch.cleanup()


class Screens:
    """One serves all the marked tests. If that cannot fork, each file gets its own."""

    def __init__(self) -> None:
        self._files: list[Path] = []
        self._screen: Screen | None = None
        self._unforkable: list[list[Path]] = []

    def outcome_of(
        self, test: pytest.Function, all_files: list[Path], max_slope: str, repeat: int | None
    ) -> dict[str, Any] | None:
        """Returns None unless the fork has settled it."""
        task = {
            "file": str(test.path),
            "name": name_in_file(test),
            "max_slope": max_slope,
            "repeat": repeat,
        }
        for files in (all_files, [test.path]):
            if files not in self._unforkable and (answer := self._ask(test.config, files, task)):
                outcome: dict[str, Any] = answer["reply"]
                # A test may have failed because of the fork.
                kind = outcome.get("kind", "failed")
                is_settled = answer["is_within"] if kind == "passed" else kind != "failed"
                return outcome if is_settled else None
        return None

    def _ask(self, config: pytest.Config, files: list[Path], task: dict[str, Any]) -> Any:
        if self._screen is None or self._files != files:
            self.close()
            self._screen, self._files = Screen(config, files), files
        try:
            answer = self._screen.answer_to(task)
        except BaseException:  # such as a timeout
            self.close()
            raise
        if answer is None:
            self._unforkable.append(files)
        return answer

    def close(self) -> None:
        if self._screen is not None:
            self._screen.close()
            self._screen = None
