"""For ci/benchmark: prints what merging 512 nodes takes, as Markdown; exits 1 on a miss."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from table import HEADER, missed, row

MEMSLOPE = str(Path(sys.argv[1], "bin/memslope").resolve())
ROOT = Path(__file__).resolve().parents[2]
NODES = 512
RANKS = 8


def record_of_one_node() -> str:
    """A real record, in which every rank leaks."""
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        f"--nproc-per-node={RANKS}",
    ]
    script = [
        str(ROOT / "harness/testing/programs/distributed_training.py"),
        *map(str, range(RANKS)),
    ]
    variables = {**os.environ, "NODE_RANK": "0", "NNODES": str(NODES)}
    watch = [MEMSLOPE, "watch", "--explain", "--pass-status", "--out", "real", "--"]
    subprocess.run(watch + torchrun + script, env=variables, capture_output=True, check=True)
    return Path("real/results.json").read_text()


def generate(text: str, index: int, line: int) -> None:
    """Writes a copy of the record as another node's, which leaks at that line."""
    record = json.loads(
        re.sub(r"\brank (\d+)", lambda found: f"rank {int(found[1]) + RANKS * index}", text)
    )
    (cell,) = record["cells"]
    cell["node"].update(
        index=index, name=f"node-{index}", ranks=[RANKS * index + rank for rank in range(RANKS)]
    )
    cell["findings"][0]["sites"][0]["line"] = line
    folder = Path(f"job/node-{index}")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(record, separators=(",", ":")))


def measure(what: str, *arguments: str) -> None:
    start = time.perf_counter()
    report = subprocess.run(
        [MEMSLOPE, *arguments], capture_output=True, text=True, check=False
    ).stdout
    seconds, lines = time.perf_counter() - start, report.count("\n")
    if f"Of {NODES} nodes: {NODES} growing." not in report:
        raise SystemExit(f"the report is not of all nodes:\n{report}")
    row(
        what,
        f"{seconds:.1f} s, {lines} lines",
        "under 10 s and 40 lines",
        seconds < 10 and lines < 40,
    )


with tempfile.TemporaryDirectory() as work:
    os.chdir(work)
    real = record_of_one_node()
    print(HEADER)
    row(f"The record of one node with {RANKS} ranks", f"{len(real) / 1024:.0f} KiB")
    for findings, words in ((1, "one finding"), (NODES, "a finding each")):
        for node in range(NODES):
            generate(real, node, 1 + node % findings)
        measure(f"`merge` of {NODES} copies of it, with {words}", "merge", "job", "--out", "merged")
    measure("`report` of their folder", "report", "job")
sys.exit(1 if missed else 0)
