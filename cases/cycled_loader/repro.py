"""itertools.cycle keeps every item that it has yielded."""

import ctypes
import itertools
import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset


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
width = int(run.get("width", 32768))


class Ranges(Dataset[torch.Tensor]):
    def __getitem__(self, index: int) -> torch.Tensor:
        return torch.arange(width)

    def __len__(self) -> int:
        return 1_000_000


def restarting(source: Any) -> Iterator[torch.Tensor]:
    while True:
        yield from source


source: Any = DataLoader(Ranges(), num_workers=1) if run["variant"] == "worker" else Ranges()
items = restarting(source) if run["variant"] == "restart" else itertools.cycle(source)
for _ in steps(int(run["steps"])):
    next(items)
