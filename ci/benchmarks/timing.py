"""Times commands for the benchmarks."""

import os
import signal
import subprocess
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from pathlib import Path

Command = list[str]


def start(command: Command) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, process_group=0)


def check(command: Command, status: int, expected: tuple[int, ...]) -> None:
    if status not in expected:
        raise SystemExit(f"{command} ended with status {status}")


def run(command: Command, statuses: tuple[int, ...] = (0,)) -> tuple[float, float]:
    """Returns the seconds taken, and the highest RSS of any of its processes in MiB."""
    began = time.perf_counter()
    child = start(command)
    try:
        _, status, usage = os.wait4(child.pid, 0)
    except KeyboardInterrupt:
        os.killpg(child.pid, signal.SIGKILL)  # the terminal's signal does not reach its group
        raise
    check(command, os.waitstatus_to_exitcode(status), statuses)
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def signal_all(leader: int, number: int) -> None:
    """A census's copy is a child of `watch`, in a process group of its own."""
    with suppress(ProcessLookupError, FileNotFoundError):
        os.killpg(leader, number)
        for child in Path(f"/proc/{leader}/task/{leader}/children").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(child), number)


def turns_of(command: Command, status: int, turn: float) -> Generator[None]:
    """Runs a command to its end, and yields after each turn with all its processes stopped."""
    child = start(command)
    with ThreadPoolExecutor(1) as waiter:  # Popen.wait with a timeout notices an exit late
        ending = waiter.submit(child.wait)
        try:
            while not wait([ending], turn).done:
                signal_all(child.pid, signal.SIGSTOP)
                yield
                signal_all(child.pid, signal.SIGCONT)
        finally:
            signal_all(child.pid, signal.SIGKILL)
    check(command, ending.result(), (status,))


def seconds_in_turns(*runs: tuple[Command, int], turn: float = 0.1) -> list[float]:
    """Times commands that take turns, and so meet the same changes in the machine's speed."""
    seconds = [0.0] * len(runs)
    with ExitStack() as stack:
        all_turns = (stack.enter_context(closing(turns_of(*each, turn))) for each in runs)
        waiting = deque(enumerate(all_turns))
        while waiting:
            index, turns = waiting.popleft()
            began = time.perf_counter()
            with suppress(StopIteration):
                next(turns)
                waiting.append((index, turns))
            seconds[index] += time.perf_counter() - began
    return seconds
