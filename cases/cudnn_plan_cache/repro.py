"""GPU convolutions cache a plan on the host for every input shape. Needs a GPU."""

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


model = nn.Sequential(nn.Conv3d(1, 32, 1, bias=False), nn.Conv3d(32, 1, 1, bias=False)).cuda()

# The remedy is TORCH_CUDNN_V8_API_LRU_CACHE_LIMIT=16, or to pad.
for step in steps(200):
    shape = (1, 1, 16 + step % 13, 16 + step % 17, 16 + step % 19)
    (
        model(torch.rand(shape, device="cuda")) - torch.rand(shape, device="cuda")
    ).abs().mean().backward()
