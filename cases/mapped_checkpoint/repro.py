"""Reading a memory-mapped checkpoint raises RSS."""

import ctypes
import tempfile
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


with tempfile.TemporaryFile() as file:  # it has no name, so it cannot be left behind
    torch.save(dict(enumerate(torch.ones(64, 512, 512))), file)
    file.flush()
    checkpoint = torch.load(f"/proc/self/fd/{file.fileno()}", weights_only=True, mmap=True)

for step in steps(256):  # RSS rises in the first of the four passes only
    checkpoint[step % 64] + 1
