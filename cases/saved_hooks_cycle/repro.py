"""A pack hook returns the tensor itself."""

import ctypes
from collections.abc import Iterator

import torch
from torch import nn
from torch.autograd.graph import saved_tensors_hooks
from torch.utils.checkpoint import checkpoint


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


first, wide, last = nn.Linear(10, 20), nn.Linear(20, 3000), nn.Linear(3000, 40)


def forward(batch: torch.Tensor) -> torch.Tensor:
    hidden = first(batch).relu()
    with saved_tensors_hooks(lambda t: t, lambda t: t):  # the remedy is to pack t.detach()
        hidden = wide(hidden).relu()
    output: torch.Tensor = last(hidden)
    return output


inputs = torch.randn(16, 10)
for _ in steps(200):
    checkpoint(forward, inputs, use_reentrant=False).sum().backward()
