"""A linear layer leaves GPU memory allocated. Needs a GPU."""

import ctypes
from collections.abc import Iterator

import torch
from torch import nn


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


# The remedy is CUBLAS_WORKSPACE_CONFIG=:0:0.
for _ in steps(100):
    nn.Linear(1, 1, device="cuda")(torch.randn(1, 1, device="cuda"))
    print(f"allocated {torch.cuda.memory_allocated()} bytes")
