"""A checkpoint's copy is freed by the thread that writes it."""

import ctypes
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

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


state = torch.ones(16 << 20, dtype=torch.uint8)
with ThreadPoolExecutor(1) as writer:
    for _ in steps(40):
        staged = [state.clone()]
        writer.submit(staged.clear).result()
