"""Makes the records of a job on many nodes, from a real record of one."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from project import ROOT, watched

RANKS = 8


def record_of_one_node(nodes: int) -> str:
    """Every rank leaks."""
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    script = str(ROOT / "harness/testing/programs/distributed_training.py")
    job = [*torchrun, f"--nproc-per-node={RANKS}", script, *map(str, range(RANKS))]
    variables = {**os.environ, "NODE_RANK": "0", "NNODES": str(nodes)}
    command = watched(job, "--explain", "--out", f"real-{nodes}")
    subprocess.run(command, env=variables, capture_output=True, check=True)
    return Path(f"real-{nodes}/results.json").read_text()


def copy_for(index: int, text: str) -> str:
    """Returns the record as another node's, which leaks at a line of its own."""
    record = json.loads(
        re.sub(r"\brank (\d+)", lambda found: f"rank {int(found[1]) + RANKS * index}", text)
    )
    (cell,) = record["cells"]
    cell["node"].update(
        index=index, name=f"node-{index}", ranks=[RANKS * index + rank for rank in range(RANKS)]
    )
    cell["findings"][0]["sites"][0]["line"] = 1 + index
    return json.dumps(record, separators=(",", ":"))


def write_job(nodes: int) -> None:
    real = record_of_one_node(nodes)
    for index in range(nodes):
        folder = Path(f"job-{nodes}/node-{index}")
        folder.mkdir(parents=True)
        (folder / "results.json").write_text(copy_for(index, real))
