"""MKL keeps buffers for each thread that has multiplied matrices."""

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


workers = [ThreadPoolExecutor(1) for _ in range(16)]  # the remedy is MKL_DISABLE_FAST_MM=1
weight, output = torch.rand(512, 512), torch.rand(512, 512)
for worker in workers:
    worker.submit(int).result()  # starts its thread
for step in steps(160):
    workers[step % 16].submit(lambda: torch.mm(weight, weight, out=output)).result()
