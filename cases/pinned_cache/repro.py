"""Pinned memory stays after its tensors are gone. Needs a GPU."""

import ctypes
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


def train() -> None:
    offloaded = []
    for _ in range(4):
        activation = torch.ones(17 << 20, dtype=torch.uint8, device="cuda")
        copy = torch.empty(activation.shape, dtype=torch.uint8, pin_memory=True)
        offloaded.append(copy.copy_(activation, non_blocking=True))
    for copy in offloaded:
        copy.to("cuda", non_blocking=True)


for _ in steps(24):
    train()
    torch.cuda.synchronize()
    torch.cuda.empty_cache()  # does not help; the remedy is torch._C._host_emptyCache()
    print(f"pinned {torch.cuda.host_memory_stats()['allocated_bytes.current'] / 2**20:.1f} MiB")
