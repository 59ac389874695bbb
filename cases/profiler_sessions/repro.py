"""Each short profiler session leaves its events to the cycle collector."""

import ctypes
import gc
import sys
from collections.abc import Iterator

import torch
from torch.profiler import ProfilerActivity, profile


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
layer, batch = torch.nn.Linear(16, 16), torch.randn(4, 16)


def session() -> None:
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        for _ in range(40):
            layer(batch)
    profiler.events()


session()  # the first one loads modules
if run["variant"] == "collect":
    gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    session()
    if run["variant"] == "collect":
        gc.collect()
