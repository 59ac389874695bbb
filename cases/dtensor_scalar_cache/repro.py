"""DTensor caches a result for every value of a scalar."""

import ctypes
import gc
import sys
from collections.abc import Iterator

import torch
from torch import distributed, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import distribute_tensor


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


run = {"variant": "reported", "steps": "200"} | dict(word.split("=", 1) for word in sys.argv[1:])
store = distributed.HashStore()  # type: ignore[attr-defined]
distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
mesh = init_device_mesh("cpu", (1,))
batch = distribute_tensor(torch.randn(16, 16), mesh)
nn.functional.dropout(batch)  # the first call loads modules
gc.freeze()  # so that a collection need not go through all of torch
for step in steps(int(run["steps"])):
    for layer in range(10):
        rate = (1 + layer) / 20 + step / 1e7
        nn.functional.dropout(batch, round(rate, 2) if run["variant"] == "rounded" else rate)
    gc.collect()
