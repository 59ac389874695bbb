"""tree_flatten keeps its is_leaf function until the cycle collector runs."""

import ctypes
import sys
from collections.abc import Iterator

import torch
from torch.utils._pytree import tree_flatten


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


run = {"variant": "reported", "steps": "2000"} | dict(word.split("=", 1) for word in sys.argv[1:])


def children(batch: list[torch.Tensor]) -> list[torch.Tensor]:
    if run["variant"] == "capture_id":
        batch_id = id(batch)
        return tree_flatten(batch, is_leaf=lambda node: id(node) != batch_id)[0]
    return tree_flatten(batch, is_leaf=lambda node: node is not batch)[0]


for _ in steps(int(run["steps"])):
    children([torch.ones(256, 256)])
