"""Each trace stays in the process's one compilation unit."""

import ctypes
import sys
from collections.abc import Iterator

import torch
from torch import nn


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
model = nn.Sequential(*(layer for _ in range(10) for layer in (nn.Linear(16, 16), nn.ReLU())))
batch = torch.randn(1, 16)


def script_a_new_class() -> None:
    class Double(nn.Module):
        def forward(self, batch: torch.Tensor) -> torch.Tensor:
            return batch * 2

    torch.jit.script(Double())


torch.set_grad_enabled(False)
traced = torch.jit.trace(model, batch, check_trace=False)
for _ in steps(int(run["steps"])):
    if run["variant"] == "trace_once":
        traced(batch)
    elif run["variant"] == "new_class":
        script_a_new_class()
    elif run["variant"] == "constant":
        torch.jit.trace(lambda x: x @ torch.tensor([[1.0] * 1024] * 16), batch, check_trace=False)
    else:
        torch.jit.trace(model, batch, check_trace=False)
