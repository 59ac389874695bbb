"""torch.fx keeps the source of every graph module."""

import ctypes
import gc
import linecache
import sys
from collections.abc import Iterator

import torch
from torch import fx, nn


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
model = nn.Sequential(*(nn.ReLU() for _ in range(100)))
fx.symbolic_trace(model)  # the first call loads modules
gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    fx.symbolic_trace(model)(torch.ones(16))
    if run["variant"] == "clear_caches":
        fx.graph_module._loader.eval_cache.clear()
        linecache.clearcache()
    gc.collect()  # a graph module is a cycle
