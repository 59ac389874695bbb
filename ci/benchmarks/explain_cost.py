"""For ci/benchmark: prints what `watch --explain` costs, as Markdown; exits 1 on a miss."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from table import HEADER, missed, ratio_row, row
from timing import Command, run, seconds_in_turns

MEMSLOPE = str(Path(sys.argv[1], "bin/memslope").resolve())
EXPLAIN = [MEMSLOPE, "watch", "--explain", "--out", "out", "--"]
PROGRAMS = Path(__file__).resolve().parents[2] / "harness/testing/programs/python_programs.py"


def check_cause(program: Command, cause: str | None) -> None:
    """A run that did not find the cause did not pay the whole price."""
    (cell,) = json.loads(Path("out/results.json").read_text())["cells"]
    found = next((finding["cause"] for finding in cell.get("findings", [])), None)
    if found != cause:
        subprocess.run([MEMSLOPE, "report", "out"], stdout=sys.stderr, check=False)
        raise SystemExit(f"the cause in {program} was {found}, and not {cause}")


def slowdown(what: str, name: str, cause: str | None, count: int) -> None:
    """The turns are long, since a process that is being copied does not stop at once."""
    program = [sys.executable, str(PROGRAMS), name, "steps", "90000"]
    both = [(program, 0), (EXPLAIN + program, 1 if cause else 0)]
    pairs = []
    for order in islice(cycle((1, -1)), count):
        pairs.append(seconds_in_turns(*both[::order], turn=1)[::order])
        check_cause(program, cause)
    ratio_row(
        f"{what} ({median(alone for alone, _ in pairs):.0f} s alone)",
        [watched / alone for alone, watched in pairs],
        1.15,
    )


def pause() -> None:
    program = [sys.executable, str(PROGRAMS), "timed_steps", "steps", "8000"]
    alone, watched = [], []
    for _ in range(3):
        run(program)
        alone.append(1000 * float(Path("longest_step").read_text()))
        run(EXPLAIN + program, (1,))
        check_cause(program, "container")
        watched.append(1000 * float(Path("longest_step").read_text()))
    row(
        "The longest step of the last, beside 2 GiB of tensors, in 3 runs",
        f"{max(alone):.0f} ms alone, {max(watched):.0f} ms watched",
        "under 250 ms",
        max(watched) < 250,
    )


def wait_for_report() -> None:
    program = [sys.executable, str(PROGRAMS), "beside_many_objects", "steps", "15000"]
    waits = []
    for _ in range(3):
        run(EXPLAIN + program, (1,))
        waits.append(time.time() - float(Path("ended").read_text().split()[0]))
        check_cause(program, "container")
    row(
        "From a loop's end to its report, beside 15 million objects, in 3 runs",
        f"{max(waits):.1f} s at most",
        "under 5 s",
        max(waits) < 5,
    )


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["OMP_NUM_THREADS"] = "1"
    print(HEADER)
    slowdown("Healthy Python training loop", "healthy", None, 3)
    slowdown("That loop with a native leak", "lost_blocks", "native", 3)
    slowdown("That loop when it keeps every batch", "kept_batches", "container", 5)
    pause()
    wait_for_report()
sys.exit(1 if missed else 0)
