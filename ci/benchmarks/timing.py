"""Times commands, from their launch to their exit."""

import os
import signal
import subprocess
import time
from collections import deque
from collections.abc import Container, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

Command = list[str]
TURN = 0.1  # seconds


@dataclass(frozen=True)
class Time:
    wall: float = 0
    cpu: float = 0  # of the whole machine, so that no helper or orphan is left out

    def __add__(self, other: "Time") -> "Time":
        return Time(self.wall + other.wall, self.cpu + other.cpu)

    def __sub__(self, other: "Time") -> "Time":
        return Time(self.wall - other.wall, self.cpu - other.cpu)

    def __str__(self) -> str:
        return f"{self.wall:.3g} s, CPU {self.cpu:.3g} s"


@dataclass(frozen=True)
class Slowdown:
    alone: float
    ratios: list[float]
    cpu: float

    @property
    def wall(self) -> float:
        return median(self.ratios)

    @property
    def spread(self) -> str:
        return f"{min(self.ratios):.2f} to {max(self.ratios):.2f}"

    def __str__(self) -> str:
        return f"{self.wall:.2f}× ({self.spread}), CPU {self.cpu:.2f}×"


def clock() -> Time:
    user, nice, system, _, _, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return Time(
        time.perf_counter(), (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK")
    )


def start(command: Command, folder: str | None = None) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, cwd=folder, process_group=0
    )


def signal_all(leader: int, number: int) -> None:
    """Helpers and the copies of `--explain` are children of `watch`, in groups of their own."""
    with suppress(ProcessLookupError, FileNotFoundError):
        os.killpg(leader, number)
        for child in Path(f"/proc/{leader}/task/{leader}/children").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(child), number)


def turns_of(command: Command, turn: float | None, statuses: Container[int]) -> Generator[None]:
    """Runs a command to its end, and yields after each turn with all its processes stopped."""
    # Popen.wait with a timeout notices an exit late, so a thread waits instead.
    with ThreadPoolExecutor(1) as waiter, TemporaryDirectory() as own_folder:
        child = start(command, own_folder if turn else None)
        ending = waiter.submit(child.wait)
        try:
            while not wait([ending], turn).done:
                signal_all(child.pid, signal.SIGSTOP)
                yield
                signal_all(child.pid, signal.SIGCONT)
        finally:
            signal_all(child.pid, signal.SIGKILL)
    if ending.result() not in statuses:
        raise subprocess.CalledProcessError(ending.result(), command)


def times_of(
    commands: list[Command], turn: float | None = None, statuses: Container[int] = (0,)
) -> list[Time]:
    """With a turn's seconds the commands take turns, and so meet the same changes of speed."""
    times = [Time()] * len(commands)
    with ExitStack() as stack:
        all_turns = (
            stack.enter_context(closing(turns_of(each, turn, statuses))) for each in commands
        )
        waiting = deque(enumerate(all_turns))
        while waiting:
            index, turns = waiting.popleft()
            began = clock()
            with suppress(StopIteration):
                next(turns)
                waiting.append((index, turns))
            times[index] += clock() - began
    return times


def run(command: Command, statuses: Container[int] = (0,)) -> Time:
    return times_of([command], statuses=statuses)[0]


def median_time(command: Command, runs: int, statuses: Container[int]) -> Time:
    times = [run(command, statuses) for _ in range(runs)]
    return Time(median(each.wall for each in times), median(each.cpu for each in times))


def slowdown(alone: Command, other: Command, pairs: int, turn: float | None = None) -> Slowdown:
    """Each goes first in every other pair."""
    orders = islice(cycle((1, -1)), pairs)
    times = [times_of([alone, other][::order], turn)[::order] for order in orders]
    return Slowdown(
        median(first.wall for first, _ in times),
        [second.wall / first.wall for first, second in times],
        median(second.cpu / first.cpu for first, second in times),
    )
