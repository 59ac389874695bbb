"""Attaches to the field set after its start-up, and compares with the findings under `watch`.

Run it with the Python of `ci/setup field`. It prints the misses and a table, as Markdown.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from processes import Process, family, has_probe, read, started, within

sys.path.append(str(Path(__file__).resolve().parents[1] / "field"))
from programs import Program, programs  # noqa: E402

Cell = dict[str, Any]
PARTS = ("layer", "cause", "line", "holder")
SHORTEST, LONGEST = 5, 40  # seconds that are watched
MAX_MEMORY = 12 << 30  # of RSS, which counts a forked page in each process


@dataclass(frozen=True)
class Result:
    program: Program
    watched: dict[str, str]
    attached: dict[str, str]
    watched_status: int
    status: int | None
    entered: bool
    harm: str

    def agrees(self, *parts: str) -> bool:
        """A part that `watch` did not name is not compared."""
        named = [part for part in ("verdict", *parts) if part in self.watched]
        return all(map(self.has_same, named))

    def has_same(self, part: str) -> bool:
        """A line may also go by its text, since a file may have gained lines since its capture."""
        keys = ("line", "text") if part == "line" else (part,)
        return any(self.attached.get(key) == self.watched[key] for key in keys)

    @property
    def is_same(self) -> bool:
        return self.entered and self.agrees(*PARTS)

    @property
    def is_false_alarm(self) -> bool:
        return not self.program.leaks and self.status == 1


def cell_in(folder: Path) -> Cell:
    (cell,) = json.loads((folder / "results.json").read_text())["cells"]
    return dict(cell)


def finding_of(cell: Cell) -> dict[str, str]:
    findings = cell.get("findings", [])
    serious = [each for each in findings if not each["negligible"]]
    if cell.get("trend") != "growing" or (findings and not serious):
        return {"verdict": "not growing"}
    found = {"verdict": "growing"}
    for first in serious[:1]:
        found.update(layer=first["layer"], cause=first["cause"])
        for site in first.get("sites", [])[:1]:
            place = Path(site.get("file") or site.get("library", "")).name
            found["line"] = f"{place}:{site.get('line') or site.get('function')}"
            found["text"] = site.get("source") or found["line"]
        for holder in first.get("holders", [])[:1]:
            found["holder"] = holder.get("path", "")
    return found


def seconds_queued(job: Process) -> float:
    """On a busy machine, a start-up takes longer by the time that it waits for a core."""
    counts = [read(pid, "schedstat").split() for pid in family(job)]
    return max((int(each[1]) / 1e9 for each in counts if each), default=0)


def resident(job: Process) -> int:
    counts = [read(pid, "statm").split() for pid in family(job)]
    return sum(int(each[1]) - int(each[2]) for each in counts if each) * os.sysconf("SC_PAGESIZE")


def attach(program: Program, watched: Cell, memslope: Path, out: Path) -> dict[str, Any]:
    phases = watched["timeline"]["phases"]
    start_up = max((each["to"] for each in phases if each["kind"] == "start_up"), default=0)
    work = max(each["to"] for each in phases if each["kind"] != "teardown") - start_up
    margin = 0.3 + 0.1 * start_up
    scale = math.ceil((SHORTEST + margin) / work)
    options = ["--quiet", "--timeout", min(LONGEST, math.ceil(2 * work * scale)), "--out", out]
    options += ["--explain"] if program.explain else []
    entered, harm = False, ""

    def has_started_up() -> bool:
        own_seconds = time.monotonic() - start - seconds_queued(job)
        return own_seconds > start_up + margin or job.poll() is not None

    def is_over() -> bool:
        nonlocal entered, harm
        entered = entered or any(map(has_probe, family(job)))
        if job.poll():
            harm = f"the program ended with {job.returncode}"
        if resident(job) > MAX_MEMORY:
            harm = f"the program passed {MAX_MEMORY >> 30} GiB"
            return True
        return watch.poll() is not None

    # Beside the environment, a program's path is masked as it is in its capture.
    with tempfile.TemporaryDirectory(prefix="field-", dir=Path(sys.prefix).parent) as scratch:
        shutil.copytree(program.folder, scratch, dirs_exist_ok=True)
        log, start = Path(scratch, "program.log"), time.monotonic()
        with started([*program.command.split(), scale], log) as job:
            within(10 * (start_up + margin), has_started_up, pause=0.1)
            moment = time.monotonic() - start
            command = [memslope, "watch", "--pid", job.pid, *options]
            with started(command, out / "memslope.log") as watch:
                if not within(LONGEST + 60, is_over, pause=0.25):
                    harm = "memslope hangs"
                status = watch.poll()
                # memslope may have seen the program's end before we did.
                is_over()
        shutil.copy(log, out)
    if not harm and status not in (0, 1, 3):
        harm = f"memslope ended with {status}"
    return {"status": status, "entered": entered, "harm": harm, "moment": moment, "scale": scale}


def compare(program: Program, memslope: Path, folder: Path) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        command = [str(memslope), "replay", str(program.capture("quiet")), "--out", scratch]
        watched_status = subprocess.run(command, stdout=subprocess.DEVNULL).returncode
        watched = cell_in(Path(scratch))
    out = folder / program.group / program.name
    done = out / "run.json"
    if not done.exists():
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        done.write_text(json.dumps(attach(program, watched, memslope, out)))
        print(f"{program.group}/{program.name}: {done.read_text()}", file=sys.stderr, flush=True)
    run = json.loads(done.read_text())
    attached = finding_of(cell_in(out)) if (out / "results.json").exists() else {}
    facts = run["status"], run["entered"], run["harm"]
    return Result(program, finding_of(watched), attached, watched_status, *facts)


def misses_of(result: Result) -> list[str]:
    parts = PARTS if result.agrees() else ("verdict",)
    misses = [
        f"{part} `{result.attached.get(part)}` for `{result.watched[part]}`"
        for part in parts
        if part in result.watched and not result.has_same(part)
    ]
    misses += ["not entered"] * (not result.entered) + [result.harm] * bool(result.harm)
    return misses + ["healthy, but exit 1"] * result.is_false_alarm


def row_of(group: str, results: list[Result]) -> str:
    cells = [f"{sum(each.entered for each in results)} of {len(results)}"]
    for part in "verdict", *PARTS:
        named = [each for each in results if part in each.watched]
        cells.append(f"{sum(each.agrees(part) for each in named)} of {len(named)}")
    cells.append(f"{sum(each.is_same for each in results)} of {len(results)}")
    healthy = [each for each in results if not each.program.leaks]
    cells.append(f"{sum(each.status == 1 for each in healthy)} of {len(healthy)}")
    cells.append(f"{sum(each.watched_status == 1 for each in healthy)} of {len(healthy)}")
    return f"| {group} | {' | '.join(cells)} |"


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("names", nargs="*", help="of programs or groups; all by default")
    parser.add_argument("--jobs", type=int, default=3)
    parser.add_argument("--out", type=Path, help="keeps the runs; BUILD/attach-field by default")
    arguments = parser.parse_intermixed_args()
    names = set(arguments.names)
    known = [each for each in programs() if not each.runs_out]
    if unknown := names - {name for each in known for name in (each.name, each.group)}:
        parser.error(f"there is no program or group {', '.join(sorted(unknown))}")
    if not Path(sys.prefix, "bin/gunicorn").exists():
        parser.error('run this with "$(ci/setup field)/bin/python"')
    due = [each for each in known if not names or {each.name, each.group} & names]
    os.environ.update(OMP_NUM_THREADS="1", PATH=f"{sys.prefix}/bin:{os.environ['PATH']}")
    memslope = arguments.build.resolve() / "bin/memslope"
    folder = (arguments.out or arguments.build / "attach-field").resolve()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda each: compare(each, memslope, folder), due))
    for each in results:
        if misses := misses_of(each):
            print(f"- {each.program.group}/{each.program.name}: {'; '.join(misses)}")
    columns = ["group", "entered", *(f"same {part}" for part in ("verdict", *PARTS))]
    columns += ["all the same", "healthy runs that exit 1", "that do under `watch`"]
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for group in sorted({each.group for each in due}):
        print(row_of(group, [each for each in results if each.program.group == group]))
    print(row_of("all", results))
    is_harmless = not any(each.harm or each.is_false_alarm for each in results)
    return is_harmless and sum(each.is_same for each in results) >= 0.9 * len(results)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
