"""Checkpointing stops early inside a custom function."""

import ctypes
import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint, set_checkpoint_early_stop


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
width = int(run.get("width", 65536))


class Pair(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, value: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        first, second = torch.zeros(width), torch.zeros(width)
        context.save_for_backward(value, first, second)
        return first, second

    @staticmethod
    def backward(context: Any, *_gradients: torch.Tensor) -> None:
        _ = context.saved_tensors  # starts the recomputation


weight = torch.nn.Parameter(torch.randn(width))
for _ in steps(int(run["steps"])):
    with set_checkpoint_early_stop(run["variant"] != "no_early_stop"):
        output = checkpoint(lambda value: Pair.apply(value)[0], weight, use_reentrant=False)
    output.sum().backward()
    weight.grad = None
