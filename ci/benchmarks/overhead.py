"""For ci/benchmark: prints what measuring costs, as Markdown; exits 1 if a target is missed."""

import json
import os
import random
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from table import HEADER, missed, ratio_row, row
from timing import Command, run, seconds_in_turns

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
MEMSLOPE = str(BUILD / "bin/memslope")
WATCH = [MEMSLOPE, "watch", "--"]
LOOP = str(BUILD / "tests/training_loop")
PROGRAMS = str(ROOT / "harness/testing/programs/python_programs.py")


def pairs(program: Command, other: Command, status: int = 0) -> list[list[float]]:
    """The seconds of each, 20 times. Each goes first in half of the pairs."""
    both = [(program, 0), (other, status)]
    return [seconds_in_turns(*both[::order])[::order] for order in (1, -1) * 10]


def slowdown(
    name: str,
    program: Command,
    target: float | None,
    profilers: dict[str, Command],
    status: int = 0,
) -> None:
    seconds = pairs(program, WATCH + program, status)
    what = f"{name} ({median(alone for alone, _ in seconds):.1f} s alone), under"
    ratio_row(f"{what} memslope watch", [watched / alone for alone, watched in seconds], target)
    for tool, command in profilers.items():
        ratio_row(f"{what} {tool}", [run(command)[0] / run(program)[0] for _ in range(3)])


def unet_peak() -> None:
    """OpenMP copies the environment, so the number of its variables shifts the whole heap."""
    unet = [str(BUILD / "lib/memslope/cases/unet_variable_size"), "narrowing=8", "shrinking=2"]
    alone, watched = [], []
    for number in range(9):
        shifted = ["env", *(f"PADDING_{index}=x" for index in range(number)), *unet, "steps=30"]
        alone.append(run(shifted)[1])
        watched.append(run(WATCH + shifted, (0, 1, 3))[1])
    spans = [
        f"{median(runs):.0f} MiB ({min(runs):.0f} to {max(runs):.0f})" for runs in (alone, watched)
    ]
    row(
        "UNet's median peak RSS in 30 steps, with 0 to 8 more variables set",
        f"alone {spans[0]}, watched {spans[1]}",
        "within the spread",
        min(alone) <= median(watched) <= max(alone),
    )


def scaling(what: str, small: Command, large: Command) -> float:
    short, long = (median(run(command, (1,))[0] for _ in range(3)) for command in (small, large))
    row(
        what,
        f"{short:.2f} s, then {long:.2f} s: {long / short:.1f}×",
        "at most 12×",
        long <= 12 * short,
    )
    return long


def fit_command(samples: int) -> Command:
    lines = (f"{step},{500 + step / 1000 + random.gauss(0, 1):.2f}\n" for step in range(samples))
    Path(f"{samples}.csv").write_text("step,rss_mib\n" + "".join(lines))
    return [MEMSLOPE, "fit", f"{samples}.csv"]


def fit_of_printed_lines() -> None:
    start = datetime(2026, 3, 1)
    with Path("printed.log").open("w") as log:
        for step in range(10**6):
            moment = start + timedelta(seconds=step)
            log.write(f"{moment},123 INFO rss={500 + step / 1000 + random.gauss(0, 1):.1f} MiB\n")
    seconds = median(run([MEMSLOPE, "fit", "printed.log"], (1,))[0] for _ in range(3))
    row("`fit`, a million printed lines with dates", f"{seconds:.2f} s", "under 5 s", seconds < 5)


def calls() -> None:
    benchmark = [
        str(BUILD / "tests/probe_benchmark"),
        "--benchmark_min_time=0.2s",
        "--benchmark_out=calls.json",
    ]
    results = []
    for tool in ([], WATCH):
        run(tool + benchmark, (0, 1, 3))
        results.append(json.loads(Path("calls.json").read_text())["benchmarks"])
    for alone, watched in zip(*results, strict=True):
        name = alone["name"].split("/iterations")[0]
        row(
            f"`{name}`", f"{alone['real_time']:.0f} ns alone, {watched['real_time']:.0f} ns watched"
        )


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    print(HEADER)
    loop = [LOOP, "steps=12000"]
    slowdown("C++ loop of tiny tensors", loop, 1.1, {"heaptrack": ["heaptrack", "--raw", *loop]})
    slowdown("The same in 8 threads", [LOOP, "steps=3000", "variant=eight_threads"], None, {})
    script = [PROGRAMS, "healthy", "steps", "4000"]
    python = [sys.executable, *script]
    memray = [
        sys.executable,
        "-m",
        "memray",
        "run",
        "--native",
        "--force",
        "-o",
        "memray.bin",
        *script,
    ]
    profilers = {"memray --native": memray, "heaptrack": ["heaptrack", "--raw", *python]}
    slowdown("Python training loop", python, 1.05, profilers)
    ratio_row("That loop against itself", [again / alone for alone, again in pairs(python, python)])
    leaking = [sys.executable, PROGRAMS, "kept_batches", "steps", "4000"]
    slowdown("Python loop that keeps every batch", leaking, 1.1, {}, status=1)
    unet_peak()
    leak = [*WATCH, str(BUILD / "lib/memslope/cases/rnn_hidden_state")]
    scaling("A leaking cell, 5,000 and 50,000 steps", [*leak, "steps=5000"], [*leak, "steps=50000"])
    seconds = scaling(
        "`fit`, 100,000 and a million samples", fit_command(10**5), fit_command(10**6)
    )
    row("`fit`, a million samples", f"{seconds:.2f} s", "under 5 s", seconds < 5)
    fit_of_printed_lines()
    calls()


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    main()
sys.exit(1 if missed else 0)
