"""What setup_context returns is never released."""

import ctypes
import sys
from collections.abc import Iterator
from typing import Any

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


class Sine(torch.autograd.Function):
    @staticmethod
    def forward(angle: torch.Tensor) -> torch.Tensor:
        return angle.sin()

    @staticmethod
    def setup_context(context: Any, inputs: tuple[torch.Tensor], _output: torch.Tensor) -> Any:
        context.slope = inputs[0].cos()
        return None if run["variant"] == "as_written" else context.slope

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return gradient * context.slope


angle = torch.randn(128, 128, requires_grad=True)
for _ in steps(int(run["steps"])):
    Sine.apply(angle).sum().backward()
