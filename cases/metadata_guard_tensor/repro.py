"""A compiled function's guard keeps the tensor that it was made for."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch.testing._internal.two_tensor import TwoTensor


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


run = {"variant": "reported", "steps": "40"} | dict(word.split("=", 1) for word in sys.argv[1:])


class Guarded(TwoTensor):
    @classmethod
    def __metadata_guard__(cls, old: Any, new: Any) -> bool:
        return bool(old == new)


@torch.compile(backend="eager")
def mask_for(batch: torch.Tensor) -> torch.Tensor:
    return torch.ones(batch.shape[0])


def work() -> None:
    data = torch.ones(256, 256)
    mask_for((TwoTensor if run["variant"] == "no_guard" else Guarded)(data, data))
    torch.compiler.reset()


work()  # the first call loads modules
gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    work()
    gc.collect()
