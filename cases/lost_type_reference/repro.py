"""is_contiguous loses a reference to a tensor subclass."""

import ctypes
import gc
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


run = {"variant": "reported", "steps": "200"} | dict(word.split("=", 1) for word in sys.argv[1:])


def work() -> None:
    class Scaled(torch.Tensor):
        scale = torch.ones(128, 128)

    tensor = torch.ones(2).as_subclass(Scaled)
    if run["variant"] == "stride":
        tensor.stride()
    else:
        tensor.is_contiguous()


gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    work()
    gc.collect()  # a class is a cycle
