"""Each ShapeVar leaves its symbol in one ShapeEnv."""

import ctypes
import gc
import sys
from collections.abc import Iterator

import torch
from torch.fx.experimental.dynamic_spec import ShapeVar, TensorSpec


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


run = {"variant": "reported", "steps": "200"} | dict(word.split("=", 1) for word in sys.argv[1:])
example = torch.ones(2, 10)
batch = ShapeVar("batch", min=2, max=128)
gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    for _ in range(100):
        if run["variant"] != "one_variable":
            batch = ShapeVar("batch", min=2, max=128)
        TensorSpec([batch, *example.shape[1:]])
    gc.collect()
