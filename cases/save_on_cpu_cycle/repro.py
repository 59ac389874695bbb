"""save_on_cpu keeps a CPU output for good unless backward runs."""

import ctypes
import sys
from collections.abc import Iterator

import torch
from torch.autograd.graph import save_on_cpu, saved_tensors_hooks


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
hooks: saved_tensors_hooks = save_on_cpu()
if run["variant"] == "detach":
    hooks = saved_tensors_hooks(
        lambda t: (t.device, t.detach().cpu()), lambda kept: kept[1].to(kept[0])
    )

weight = torch.randn(128, 128, requires_grad=True)
for _ in steps(int(run["steps"])):
    with hooks:
        output = weight.relu()
    if run["variant"] == "backward":
        output.sum().backward()
