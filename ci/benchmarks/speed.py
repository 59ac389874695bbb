"""For ci/benchmark: measures the parts that are named, or all, and prints the whole table."""

import os
import sys
import tempfile
from contextlib import chdir

import attached_service
import building
import commands
import explain
import interfaces
import peers
import plain_watch
import probe
import scale
from table import HEADER, part_text, published_parts, shown

PARTS = {
    "watch": ("`memslope watch`", plain_watch.rows),
    "peers": ("is `watch`'s added time more or less than a fifth of the cheapest's?", peers.rows),
    "explain": ("`memslope watch --explain`", explain.rows),
    "interfaces": ("other ways to watch", interfaces.rows),
    "service": ("`--explain --pid` for 15 s on gunicorn under load", attached_service.rows),
    "scale": (
        "memslope's own processes, without the copies of `--explain`, in one run of each size",
        scale.rows,
    ),
    "probe": ("single calls under `watch`, and the shift of a heap", probe.rows),
    "commands": ("other commands", commands.rows),
    "build": ("in a fresh clone, once each", building.rows),
}


def main() -> None:
    names = sys.argv[1:] or list(PARTS)
    if not set(names) <= set(PARTS):
        raise SystemExit(f"the parts are: {', '.join(PARTS)}")
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ.pop("PYTHONUNBUFFERED", None)
    texts, are_met = published_parts(), True
    try:
        for name in names:
            title, measure = PARTS[name]
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                rows = [shown(row) for row in measure()]
            texts[name] = part_text(name, title, rows)
            are_met &= all(row.is_met for row in rows)
    finally:  # so that a part that fails does not lose the others
        print(HEADER + "".join(texts.get(name, "") for name in PARTS), end="")
    sys.exit(not are_met)


main()
