"""Starts a job apart from all other processes, and looks at it through /proc."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

Process = subprocess.Popen[bytes]
JOBS = Path(__file__).resolve().parents[2] / "harness/testing/attach/jobs.py"


def read(pid: int, name: str) -> str:
    """Is empty if the process has gone."""
    try:
        with open(f"/proc/{pid}/{name}", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def entries(pid: int, name: str) -> list[str]:
    try:
        return os.listdir(f"/proc/{pid}/{name}")
    except OSError:
        return []


def family(leader: Process) -> list[int]:
    """All that a process of `started` has started, even orphans. Zombies are left out."""
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    stats = {pid: read(pid, "stat").rpartition(")")[2].split() for pid in pids}
    return [
        pid for pid, stat in stats.items() if stat and int(stat[3]) == leader.pid and stat[0] != "Z"
    ]


def has_probe(pid: int) -> bool:
    return "memfd:memslope-probe" in read(pid, "maps")


@contextmanager
def started(command: Sequence[object], log: Path, keep: Sequence[int] = ()) -> Iterator[Process]:
    """Runs a command in the folder of its log. What is left of it at the end is killed."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=keep,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        while left := family(process):
            for pid in left:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.01)
        process.wait()


def within(seconds: float, holds: Callable[[], object], pause: float = 0.01) -> bool:
    end = time.monotonic() + seconds
    while not holds():
        if (left := end - time.monotonic()) <= 0:
            return False
        time.sleep(min(pause, left))
    return True


def laps(folder: Path) -> int:
    """How far the program of jobs.py in this folder has come."""
    file = folder / "laps"
    return int(file.read_text() or 0) if file.exists() else 0
