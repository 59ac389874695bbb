"""What `watch --explain` costs."""

import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from project import ROOT, program, watched
from table import Row
from timing import Command, run, slowdown

# The turns are long, since a process that is being copied does not stop at once.
TURN = 1


def loop(name: str, steps: int) -> Command:
    programs = ROOT / "harness/testing/programs/python_programs.py"
    return [sys.executable, str(programs), name, "steps", str(steps)]


def explained(command: Command) -> Command:
    return watched(command, "--explain", "--out", os.path.abspath("out"))


def check_cause(cause: str) -> None:
    """A run that did not find the cause did not pay the whole price."""
    (cell,) = json.loads(Path("out/results.json").read_text())["cells"]
    found = next((finding["cause"] for finding in cell.get("findings", [])), None)
    if found != cause:
        raise SystemExit(f"the cause was {found}, and not {cause}")


def cost(what: str, command: Command, pairs: int, most: float) -> Row:
    own = slowdown(command, explained(command), pairs, TURN)
    return Row(f"{what}, {own.alone:.0f} s", str(own), "", f"{most}×", own.wall <= most)


def longest_step() -> Row:
    command = loop("timed_steps", 8000)
    alone, beside = [], []
    for _ in range(3):
        run(command)
        alone.append(1000 * float(Path("longest_step").read_text()))
        run(explained(command))
        check_cause("container")
        beside.append(1000 * float(Path("longest_step").read_text()))
    what = "The longest step of a leaking loop beside 2 GiB of tensors, in 3 runs"
    worst = max(beside)
    return Row(what, f"{worst:.0f} ms", f"alone {max(alone):.0f} ms", "250 ms", worst < 250)


def wait_for_report() -> Row:
    waits = []
    for _ in range(3):
        run(explained(loop("beside_many_objects", 15000)))
        waits.append(time.time() - float(Path("ended").read_text().split()[0]))
        check_cause("container")
    what = "The longest wait for the report of a leak beside 15 million objects, in 3 runs"
    return Row(what, f"{max(waits):.1f} s", "", "5 s", max(waits) < 5)


def rows() -> Iterator[Row]:
    for name in ("train_tiny", "generate", "service", "large_heap"):
        yield cost(f"`{name}`", program(name), 5, 1.25)
    yield cost("A loop that keeps every batch", loop("kept_batches", 20_000), 5, 1.25)
    check_cause("container")
    yield cost("`train_tiny`", program("train_tiny", 25), 3, 1.05)
    yield cost("`generate`", program("generate", 48), 3, 1.05)
    yield cost("A loop that keeps every batch", loop("kept_batches", 200_000), 3, 1.05)
    check_cause("container")
    yield longest_step()
    yield wait_for_report()
