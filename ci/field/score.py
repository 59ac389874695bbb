"""Replays the captures of the field set, and prints how many were judged rightly, as Markdown."""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from programs import MACHINES, Program, programs

HEADER = """\
| group | leaks called growing | called harmless | healthy runs that exit 0 | that exit 1 |
|---|---|---|---|---|"""
PEAKS_HEADER = """
| group | jobs that run out without a leak | with the right line first | called growing |
|---|---|---|---|"""


@dataclass(frozen=True)
class Replay:
    program: Program
    file: Path
    status: int
    verdict: str  # the trend, or "negligible"
    peak_line: int | None  # the first, if memory ran out

    @property
    def is_right(self) -> bool:
        if self.program.runs_out and not self.program.leaks:
            return self.peak_line in self.program.lines and self.verdict != "growing"
        return self.verdict == "growing" if self.program.leaks else self.status == 0


def replay(program: Program, file: Path, memslope: Path) -> Replay:
    with tempfile.TemporaryDirectory() as out:
        command = [str(memslope), "replay", str(file), "--out", out]
        ran = subprocess.run(command, capture_output=True, text=True)
        if ran.stderr or ran.returncode not in (0, 1, 3):
            raise SystemExit(f"{file} does not replay: status {ran.returncode}, {ran.stderr}")
        (cell,) = json.loads(Path(out, "results.json").read_text())["cells"]
    findings = cell.get("findings", [])
    is_negligible = findings and all(finding["negligible"] for finding in findings)
    peak = cell.get("peak", {})
    line = peak["sites"][0].get("line") if peak.get("shortage") and peak["sites"] else None
    return Replay(
        program, file, ran.returncode, "negligible" if is_negligible else cell["trend"], line
    )


def row_of(group: str, replays: list[Replay]) -> str:
    leaks = Counter(each.verdict for each in replays if each.program.leaks)
    healthy = Counter(each.status for each in replays if not each.program.leaks)
    missed = leaks["flat"] + leaks["levels_off"] + leaks["negligible"]
    cells = [f"{leaks['growing']} of {leaks.total()}", missed]
    cells += [f"{healthy[0]} of {healthy.total()}", healthy[1]]
    return f"| {group} | {' | '.join(map(str, cells))} |"


def peaks_row_of(group: str, replays: list[Replay]) -> str:
    right = sum(each.peak_line in each.program.lines for each in replays)
    growing = sum(each.verdict == "growing" for each in replays)
    return f"| {group} | {len(replays)} | {right} | {growing} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the misses instead")
    arguments = parser.parse_args()
    memslope = arguments.build / "bin/memslope"
    files = [(each, each.capture(machine)) for each in programs() for machine in MACHINES]
    captured = [(program, file) for program, file in files if file.exists()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        shown = list(pool.map(lambda pair: replay(pair[0], pair[1], memslope), captured))
    if arguments.misses:
        for each in shown:
            if not each.is_right:
                peak = f", line {each.peak_line}" if each.program.runs_out else ""
                name = f"{each.program.group}/{each.file.name}"
                print(f"{name}: {each.verdict}, exit {each.status}{peak}")
        return
    peaks = [each for each in shown if each.program.runs_out and not each.program.leaks]
    others = [each for each in shown if each not in peaks]
    for header, row, replays in (HEADER, row_of, others), (PEAKS_HEADER, peaks_row_of, peaks):
        print(header)
        for group in sorted({each.program.group for each in replays}):
            print(row(group, [each for each in replays if each.program.group == group]))


main()
