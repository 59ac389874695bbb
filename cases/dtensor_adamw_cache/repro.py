"""AdamW over DTensors adds to the cache of shardings at every step."""

import ctypes
import gc
import sys
from collections.abc import Iterator

import torch
from torch import distributed, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Shard, distribute_tensor


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


run = {"variant": "reported", "steps": "1500"} | dict(word.split("=", 1) for word in sys.argv[1:])
store = distributed.HashStore()  # type: ignore[attr-defined]
distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
mesh = init_device_mesh("cpu", (1,))
parameters = [
    nn.Parameter(distribute_tensor(torch.randn(16, 16), mesh, [Shard(0)])) for _ in range(20)
]
for parameter in parameters:
    parameter.grad = torch.ones_like(parameter)
optimizer = torch.optim.AdamW(
    parameters, foreach=run["variant"] == "reported", fused=run["variant"] == "fused"
)
optimizer.step()  # the first step makes the optimizer's state
gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    optimizer.step()
    gc.collect()
