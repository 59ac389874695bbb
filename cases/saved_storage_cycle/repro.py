"""torch.save keeps what it saved until the cycle collector runs."""

import ctypes
import gc
import io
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


run = {"variant": "reported", "steps": "2000"} | dict(word.split("=", 1) for word in sys.argv[1:])
gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    torch.save(torch.ones(128, 128), io.BytesIO())
    if run["variant"] == "collect":
        gc.collect()
