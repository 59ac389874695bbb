"""A finished trial's persistent workers wait for the cycle collector."""

import ctypes
import gc
import sys
from collections.abc import Iterator

import torch
from torch.utils.data import DataLoader, TensorDataset


def steps(count: int) -> Iterator[int]:
    """Prints the memory between steps, and tells memslope if it is watching."""
    mark = getattr(ctypes.CDLL(None), "memslope_step", lambda: None)
    for step in range(count + 1):
        with open("/proc/self/statm") as statm:
            print(f"step {step}: RSS {int(statm.read().split()[1]) / 256:.1f} MiB", flush=True)
        mark()
        if step < count:
            yield step


run = {"variant": "reported", "steps": "24"} | dict(word.split("=", 1) for word in sys.argv[1:])
data = TensorDataset(torch.randn(8, 8))


class Trial:
    def __init__(self) -> None:
        self.loader = DataLoader(data, batch_size=8, num_workers=1, persistent_workers=True)
        self.callbacks = [self.fit]  # a cycle, as between a trainer and its model

    def fit(self) -> None:
        for _ in self.loader:
            pass
        gc.collect(1)  # moves this trial to the oldest generation, where a long one ends up
        if run["variant"] == "drop_loader":
            del self.loader


gc.collect()  # or the imports may leave a full collection due, which a forked worker then runs
for _ in steps(int(run["steps"])):
    Trial().fit()
