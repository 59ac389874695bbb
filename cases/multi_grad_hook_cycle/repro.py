"""A hook on several gradients owns the graph that owns it."""

import ctypes
import gc
import sys
from collections.abc import Iterator

import torch
from torch.autograd.graph import register_multi_grad_hook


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
weight = torch.randn(128, 128, requires_grad=True)


def work() -> None:
    batch = torch.randn(128, 128, requires_grad=True)
    hidden = batch @ weight
    handle = register_multi_grad_hook(
        [batch, hidden], lambda _: None, mode="any" if run["variant"] == "any" else "all"
    )
    hidden.sum().backward()
    if run["variant"] == "remove":
        handle.remove()


gc.freeze()  # so that a collection need not go through all of torch
for _ in steps(int(run["steps"])):
    work()
    gc.collect()
