"""The `memslope watch` that measures this process, as its child."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO

from ._command import PROGRAM

BAD_INPUT = 2  # an exit status of `watch`
SECONDS_TO_START = 30
SECONDS_TO_REPORT = 120


class BadInput(ValueError):
    """`watch` has refused its options."""


def text_of(file: IO[bytes]) -> str:
    """Leaves the file's position alone, since the child writes there."""
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), size, 0).decode(errors="replace")


class Watcher:
    """Its output goes to files without a name. Unlike pipes, those can hold up neither side."""

    def __init__(self, options: list[str], cleanup: ExitStack) -> None:
        self._output = cleanup.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        self._errors = cleanup.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        self._process = subprocess.Popen(
            [PROGRAM, "watch", f"--pid={os.getpid()}", "--from-inside", "--quiet", *options],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._errors,
            start_new_session=True,  # Ctrl-C is for the block.
        )
        cleanup.callback(self._kill)

    def paths_to_attach(self) -> list[str]:
        """There are none if this process cannot be entered."""
        return self._line(0).split()

    def wait_until_measuring(self) -> None:
        self._line(1)

    def finish(self) -> str:
        """Ends the run, and returns the report."""
        self._process.send_signal(signal.SIGINT)
        self._wait(lambda: False, SECONDS_TO_REPORT)
        report = text_of(self._output).split("\n", 2)[2].strip()
        if self._process.returncode < 0 or self._process.returncode == BAD_INPUT or not report:
            raise OSError(self._last_words())
        return report

    def _line(self, index: int) -> str:
        def is_printed() -> bool:
            return text_of(self._output).count("\n") > index

        self._wait(is_printed, SECONDS_TO_START)
        if is_printed():
            return text_of(self._output).split("\n")[index]
        raise (BadInput if self._process.returncode == BAD_INPUT else OSError)(self._last_words())

    def _wait(self, is_done: Callable[[], bool], seconds: float) -> None:
        """Returns also when the child has ended. Only while Python runs can it take a census."""
        deadline = time.monotonic() + seconds
        while not is_done() and self._process.poll() is None:
            if time.monotonic() > deadline:
                raise TimeoutError(f"it did not answer within {seconds} s")
            time.sleep(0.003)

    def _last_words(self) -> str:
        status = self._process.returncode
        if status < 0:
            return f"it was killed by signal {-status}"
        said = text_of(self._errors).strip().removeprefix("memslope: ")
        return said or f"it exited with status {status}"

    def _kill(self) -> None:
        """In a forked process this does nothing, since there `poll` finds no such child."""
        if self._process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
