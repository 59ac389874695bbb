"""For ci/benchmark: scores `watch --explain`, memray and heaptrack on programs with known leaks.

Prints Markdown; exits 1 if `watch` misses its target. Usage: causes.py BUILD FOLDER [NAME...]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from timing import run

MEMSLOPE = str(Path(sys.argv[1], "bin/memslope").resolve())
FOLDER = Path(sys.argv[2]).resolve()
LEAST_RIGHT = 0.85


def findings_of(*program: str) -> list[dict[str, Any]]:
    """Those that are not negligible. `watch` is told nothing about the program's steps."""
    options = ["--explain", "--max-memory", "6GiB", "--out", "watched"]
    run([MEMSLOPE, "watch", *options, "--", sys.executable, *program], (0, 1, 3))
    (cell,) = json.loads(Path("watched/results.json").read_text())["cells"]
    if cell["exit_status"] != 0:
        raise SystemExit(f"{program} ended with status {cell['exit_status']}")
    return [each for each in cell.get("findings", []) if not each["negligible"]]


def memray_line(program: Path) -> int | None:
    """The program's own line that holds most at the peak, apart from its imports."""
    trace = Path(f"{program.stem}.bin")
    options = ["--native", "-o", str(trace)]
    run([sys.executable, "-m", "memray", "run", *options, str(program)])
    sizes: Counter[int] = Counter()
    reader = import_module("memray").FileReader(trace)
    for record in reader.get_high_watermark_allocation_records():
        stack = record.stack_trace()
        own = [line for _, file, line in stack if file == str(program)]
        if own and not any("importlib" in file for _, file, _ in stack):
            sizes[own[0]] += record.size
    trace.unlink()
    return max(sizes, key=sizes.__getitem__, default=None)


def heaptrack_line(program: Path) -> int | None:
    """The first of the program's lines among its largest consumers at the peak."""
    with tempfile.TemporaryDirectory() as folder:
        run(["heaptrack", "-o", f"{folder}/heap", sys.executable, str(program)])
        (trace,) = Path(folder).iterdir()
        only_peaks = ["--print-allocators=0", "--print-temporary=0"]
        text = subprocess.check_output(["heaptrack_print", *only_peaks, trace], text=True)
    if "PEAK MEMORY CONSUMERS" not in text:
        raise SystemExit(f"heaptrack saw nothing of {program}")
    line = re.search(rf"{re.escape(program.name)}:(\d+)", text)
    return int(line[1]) if line else None


def grade(answer: object, is_right: bool) -> str:
    return "right" if is_right else "none" if answer in (None, "unknown") else f"wrong: {answer}"


def grade_watch(program: Path, truth: dict[str, Any]) -> dict[str, str]:
    """Only the first finding counts, with its first site and its first holder."""
    finding = next(iter(findings_of(str(program))), {})
    site: dict[str, Any] = next(iter(finding.get("sites", [])), {})
    line = site.get("line") if site.get("file") == str(program) else None
    path = next((holder["path"] for holder in finding.get("holders", [])), None)
    names = re.findall(r"\w+", path or "")
    is_held = any(set(re.findall(r"\w+", name)) <= set(names) for name in truth["holder"])
    alarms = [each["layer"] for each in findings_of(str(program), "fixed")]
    return {
        "cause": grade(finding.get("cause"), finding.get("cause") == truth["cause"]),
        "line": grade(line, line in truth["lines"]),
        "holder": grade(path and f"`{path}`", is_held) if truth["holder"] else "has none",
        "fixed twin": grade(f"{alarms[0]} grows" if alarms else None, not alarms),
    }


def grade_profilers(program: Path, truth: dict[str, Any]) -> dict[str, str]:
    lines = {"memray's line": memray_line(program), "heaptrack's line": heaptrack_line(program)}
    return {column: grade(line, line in truth["lines"]) for column, line in lines.items()}


def main() -> bool:
    os.environ.update(OMP_NUM_THREADS="1", PYTHONDONTWRITEBYTECODE="1")
    truths = import_module("tomllib").loads((FOLDER / "truth.toml").read_text())
    truths = {name: truth for name, truth in truths.items() if truth["leaks"]}
    columns = ["cause", "line", "holder", "fixed twin", "memray's line", "heaptrack's line"]
    print(f"| program | true cause | {' | '.join(columns)} |\n{'|---' * (len(columns) + 2)}|")
    programs = [(FOLDER / f"{name}.py", truths[name]) for name in sys.argv[3:] or truths]
    with ThreadPoolExecutor(2) as pool:
        watched = pool.submit(lambda: [grade_watch(*each) for each in programs])
        profiled = pool.map(lambda each: grade_profilers(*each), programs)
        rows = [ours | theirs for ours, theirs in zip(watched.result(), profiled, strict=True)]
    for (program, truth), row in zip(programs, rows, strict=True):
        cells = [f"[{program.stem}]({truth['source']})", truth["cause"], *row.values()]
        print(f"| {' | '.join(cells)} |", flush=True)
    counts = [sum(row[column] in ("right", "has none") for row in rows) for column in columns]
    print(f"| right, of {len(rows)} | | {' | '.join(map(str, counts))} |")
    whole = sum(all(row[each] in ("right", "has none") for each in columns[:3]) for row in rows)
    wrong = sum(row["cause"].startswith("wrong") for row in rows)
    print(f"\nCause, line and holder are all right for {whole}. The cause is wrong for {wrong}.")
    return whole >= LEAST_RIGHT * len(rows) and wrong == 0


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    sys.exit(0 if main() else 1)
