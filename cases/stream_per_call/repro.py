"""Each new stream strands its own blocks in the GPU's cache. Needs a GPU."""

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


for _ in steps(64):
    for stream in (torch.cuda.Stream(), torch.cuda.Stream()):  # the remedy is to make them once
        with torch.cuda.stream(stream):
            torch.empty(32 << 20, dtype=torch.uint8, device="cuda")
    print(f"reserved {torch.cuda.memory_reserved() / 2**20:.0f} MiB")
