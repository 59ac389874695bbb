"""A compiled function with a graph break is given one tensor twice."""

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


run = {"variant": "reported", "steps": "100"} | dict(word.split("=", 1) for word in sys.argv[1:])


class Inner(torch.nn.Module):
    def forward(self, value: torch.Tensor, _other: torch.Tensor) -> torch.Tensor:
        return value

    if run["variant"] != "no_graph_break":
        forward = torch.compiler.disable(forward)


class Outer(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.inner = Inner()

    @torch.compile(backend="eager")
    def forward(self, value: torch.Tensor, other: torch.Tensor) -> Any:
        return value + self.inner(value, other)


with torch.inference_mode():
    embedding, first, second = torch.nn.Embedding(64, 512), Outer(), Outer()
    tokens = torch.zeros(1, 32, dtype=torch.long)
    for _ in steps(int(run["steps"])):
        embedded = embedding(tokens)
        second(first(embedded, embedded), embedded)
