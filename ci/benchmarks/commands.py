"""What the commands that watch no job take, on a small and a large input."""

import json
import os
import random
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from math import inf
from pathlib import Path

import many_nodes
from project import MEMSLOPE, ROOT
from table import Row
from timing import median_time

FIRST_DAY = datetime(2026, 1, 1)


def timed(what: str, *arguments: object, most: float = inf, runs: int = 3) -> Row:
    taken = median_time([MEMSLOPE, *map(str, arguments)], runs, (0, 1))
    return Row(what, str(taken), "", f"{most} s" * (most < inf), taken.wall <= most)


def fit() -> Iterator[Row]:
    for count in (1000, 1_000_000):
        sizes = [500 + step / 1000 + random.gauss(0, 1) for step in range(count)]
        table = (f"{step},{size:.2f}\n" for step, size in enumerate(sizes))
        Path("log.csv").write_text("step,rss_mib\n" + "".join(table))
        yield timed(f"`fit`, a CSV of {count:,} rows", "fit", "log.csv", most=5)
        moments = (FIRST_DAY + timedelta(seconds=step) for step in range(count))
        lines = (
            f"{at},123 INFO rss={size:.1f} MiB\n" for at, size in zip(moments, sizes, strict=True)
        )
        Path("printed.log").write_text("".join(lines))
        yield timed(f"`fit`, {count:,} printed lines with dates", "fit", "printed.log", most=5)


def replay() -> Iterator[Row]:
    captures = sorted((ROOT / "harness/testing/captures").rglob("*.zst"), key=os.path.getsize)
    yield timed(
        "`replay`, the median capture of the field set", "replay", captures[len(captures) // 2]
    )
    yield timed("`replay`, its largest", "replay", captures[-1])


def records() -> Iterator[Row]:
    record = json.loads((ROOT / "results/quick/results.json").read_text())
    cells = len(record["cells"])
    yield timed(
        f"`report` of {cells} cells, as HTML", "report", ROOT / "results/quick", "--format=html"
    )
    nights = [f"night-{night}.json" for night in range(100)]
    for night, name in enumerate(nights):
        record["started"] = f"{FIRST_DAY + timedelta(days=night):%Y-%m-%dT%H:%M:%SZ}"
        Path(name).write_text(json.dumps(record))
    for count in (10, 100):
        yield timed(f"`history` of {count} such records", "history", *nights[:count])
    for count in (8, 512):
        many_nodes.write_job(count)
        what = f"of {count} nodes with {many_nodes.RANKS} ranks and a finding each"
        yield timed(f"`merge` {what}", "merge", f"job-{count}", "--out", f"merged-{count}", most=10)
        yield timed(f"`report` {what}", "report", f"job-{count}", most=10)


def hunt() -> Iterator[Row]:
    os.environ["PYTHON"] = sys.executable
    for word in ("conv1d", "conv"):
        yield timed(f"`hunt {word}`, once", "hunt", word, runs=1)


def rows() -> Iterator[Row]:
    for some in (fit, replay, records, hunt):
        yield from some()
