"""Small tensors split a large block of the GPU's cache. Needs a GPU."""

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


# The remedy is PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.
for _ in steps(40):
    torch.ones(694 << 20, dtype=torch.uint8, device="cuda")  # a temporary
    results = [torch.ones(16515072, dtype=torch.uint8, device="cuda") for _ in range(2)]
    torch.cuda.empty_cache()
    allocated, reserved = torch.cuda.memory_allocated(), torch.cuda.memory_reserved()
    print(f"allocated {allocated / 2**20:.1f} MiB, reserved {reserved / 2**20:.1f} MiB")
