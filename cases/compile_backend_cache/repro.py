"""Each call of torch.compile leaves its backend in a table."""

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


run = {"variant": "reported", "steps": "200"} | dict(word.split("=", 1) for word in sys.argv[1:])


def double(batch: torch.Tensor) -> torch.Tensor:
    return batch * 2


compiled = torch.compile(double, backend="eager")
compiled(torch.ones(16))
gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    for _ in range(10):
        if run["variant"] != "compile_once":
            compiled = torch.compile(double, backend="eager")
        compiled(torch.ones(16))
    gc.collect()
