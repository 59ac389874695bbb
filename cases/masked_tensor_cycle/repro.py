"""A masked tensor and its data own each other through the graph."""

import ctypes
import gc
import sys
from collections.abc import Iterator

import torch
from torch.masked import masked_tensor


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


run = {"variant": "reported", "steps": "100"} | dict(word.split("=", 1) for word in sys.argv[1:])


def work() -> None:
    data = torch.randn(256, 256)
    masked = masked_tensor(data, data > 0, requires_grad=run["variant"] != "no_gradient")
    total = masked.sum()
    if total.requires_grad:
        total.backward()


work()  # the first call loads modules
gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    work()
    if run["variant"] != "no_collection":
        gc.collect()  # as PyTorch's own leak check does
