"""How memslope's own time and memory grow with the job."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from project import program, watched
from table import Row
from timing import Command, start


@dataclass(frozen=True)
class Usage:
    job_seconds: float
    cpu_seconds: float
    mebibytes: float


def own_processes(watch: int) -> Iterator[Path]:
    """Yields the folders of memslope and its helpers."""
    for pid in (watch, *Path(f"/proc/{watch}/task/{watch}/children").read_text().split()):
        if Path(f"/proc/{pid}/comm").read_text().startswith(("memslope", "signal-")):
            yield Path(f"/proc/{pid}")


def usage_of(command: Command) -> Usage:
    began, watch = time.perf_counter(), start(command)
    ticks: dict[Path, int] = {}
    peaks: dict[Path, int] = {}
    has_ended = False
    while not has_ended:
        time.sleep(0.02)
        # Until it is collected, a process that has ended still shows its time.
        has_ended = bool(os.waitid(os.P_PID, watch.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))
        with suppress(OSError, IndexError):
            for folder in own_processes(watch.pid):
                fields = (folder / "stat").read_text().rpartition(")")[2].split()
                ticks[folder] = int(fields[11]) + int(fields[12])
                peaks[folder] = int((folder / "status").read_text().split("VmHWM:")[1].split()[0])
    watch.wait()
    cpu_seconds = sum(ticks.values()) / os.sysconf("SC_CLK_TCK")
    return Usage(time.perf_counter() - began, cpu_seconds, sum(peaks.values()) / 1024)


def rows() -> Iterator[Row]:
    for what, name, options in (
        ("steps", "train_tiny", ()),
        ("steps, with `--explain`", "train_tiny", ("--explain",)),
        ("processes", "many_processes", ()),
        ("threads", "many_threads", ()),
        ("lines, with `--step`", "much_output", ("--step", r"step \d+")),
    ):
        small, large = (usage_of(watched(program(name, scale), *options)) for scale in (1, 10))
        growth = large.job_seconds / small.job_seconds
        yield Row(
            f"`{name}` with ten times the {what}",
            f"CPU {small.cpu_seconds:.2f} to {large.cpu_seconds:.2f} s, "
            f"RSS {small.mebibytes:.0f} to {large.mebibytes:.0f} MiB",
            f"the job {small.job_seconds:.1f} to {large.job_seconds:.1f} s",
            "no faster than the job",
            max(large.cpu_seconds / small.cpu_seconds, large.mebibytes / small.mebibytes) <= growth,
        )
