"""What the probe adds to single calls, and how far loading it shifts a fragmenting heap."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from project import BUILD, watched
from table import Row
from timing import Command, run, start


def nanoseconds_by_call(command: Command) -> dict[str, float]:
    run([*command, "--benchmark_min_time=0.2s", "--benchmark_out=calls.json"])
    results = json.loads(Path("calls.json").read_text())["benchmarks"]
    return {each["name"].split("/iterations")[0]: each["real_time"] for each in results}


def peak_mebibytes(command: Command) -> float:
    _, status, usage = os.wait4(start(command).pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return usage.ru_maxrss / 1024


def unet_peak() -> Row:
    """OpenMP copies the environment, so the number of its variables shifts the whole heap."""
    unet = [str(BUILD / "lib/memslope/cases/unet_variable_size"), "narrowing=8", "shrinking=2"]
    alone, beside = [], []
    for count in range(9):
        shifted = ["env", *(f"PADDING_{index}=x" for index in range(count)), *unet, "steps=30"]
        alone.append(peak_mebibytes(shifted))
        beside.append(peak_mebibytes(watched(shifted)))
    own, other = (
        f"{median(runs):.0f} MiB ({min(runs):.0f} to {max(runs):.0f})" for runs in (beside, alone)
    )
    what = "The UNet's peak RSS in 30 steps, with 0 to 8 more variables set"
    is_met = min(alone) <= median(beside) <= max(alone)
    return Row(what, own, f"alone {other}", "within the spread", is_met)


def rows() -> Iterator[Row]:
    calls = [str(BUILD / "tests/probe_benchmark")]
    alone, beside = nanoseconds_by_call(calls), nanoseconds_by_call(watched(calls))
    for name in alone:
        yield Row(f"`{name}`", f"{beside[name]:.0f} ns", f"alone {alone[name]:.0f} ns")
    yield unet_peak()
