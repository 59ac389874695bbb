"""A shared GPU tensor stays until its receiver lets go. Needs a GPU."""

import ctypes
import sys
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


run = {"variant": "reported", "steps": "100"} | dict(word.split("=", 1) for word in sys.argv[1:])
unreleased = []
for _ in steps(int(run["steps"])):
    handle = torch.ones(2 << 20, dtype=torch.uint8, device="cuda").untyped_storage()._share_cuda_()
    counter = handle[4:6]
    if run["variant"] == "reported":
        unreleased.append(counter)
    else:
        torch.UntypedStorage._release_ipc_counter_cuda(*counter)
    if run["variant"] != "released":
        torch.cuda.ipc_collect()

for counter in unreleased:  # or their file would be left in /dev/shm
    torch.UntypedStorage._release_ipc_counter_cuda(*counter)
torch.cuda.ipc_collect()
