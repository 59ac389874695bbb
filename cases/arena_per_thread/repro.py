"""Requests take turns on many threads, and each arena keeps one."""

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


workers = [ThreadPoolExecutor(1) for _ in range(28)]  # the remedy is MALLOC_ARENA_MAX=2
states: dict[int, torch.Tensor] = {}


def serve(worker: int) -> None:
    image = torch.frombuffer(bytearray(3 * 512 * 512 * 4), dtype=torch.float32).view(3, 512, 512)
    if worker not in states:
        states[worker] = image[:, :64, :64].clone()


for worker in workers:
    worker.submit(int).result()  # starts its thread
for step in steps(280):
    workers[step % 28].submit(serve, step % 28).result()
