"""A failed DLPack export keeps the tensor."""

import contextlib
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


for _ in steps(200):
    # The report has float8_e4m3fn, which newer versions can export.
    tensor = torch.zeros(512, 512, dtype=torch.uint8).view(torch.bits8)
    with contextlib.suppress(BufferError, RuntimeError):
        tensor.__dlpack__()  # the remedy is to export tensor.view(torch.uint8)
