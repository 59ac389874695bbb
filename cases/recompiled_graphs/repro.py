"""Each recompilation keeps its code and its graphs."""

import ctypes
import gc
import sys
from collections.abc import Iterator

import torch


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


run = {"variant": "reported", "steps": "140"} | dict(word.split("=", 1) for word in sys.argv[1:])


@torch.compile(backend="eager", dynamic=run["variant"] == "dynamic")
def double(batch: torch.Tensor) -> torch.Tensor:
    return batch * 2


limit = int(run["steps"]) + 1
torch._dynamo.config.cache_size_limit = torch._dynamo.config.accumulated_cache_size_limit = limit
double(torch.ones(2))  # the first call loads modules
gc.freeze()  # so that a collection need not go through all of torch
for step in steps(int(run["steps"])):
    double(torch.ones(3 + step))
    if run["variant"] == "reset":
        torch.compiler.reset()
    gc.collect()
