"""Usage: gpu_programs.py outputs_in_list|fragments|healthy [STEPS].

Users' scripts for a GPU, which know nothing of memslope. Each prints one line a step, with what
PyTorch says that the device holds.
"""

import sys
import time
from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import nn


def steps(count: int) -> Iterator[int]:
    for step in range(count):
        yield step
        allocated, reserved = torch.cuda.memory_allocated(), torch.cuda.memory_reserved()
        print(f"step {step} allocated: {allocated} reserved: {reserved}", flush=True)
        time.sleep(0.02)  # the stand-in's kernels take no time


def classify(count: int, keeps_outputs: bool) -> None:
    model = nn.Sequential()
    for before, after in pairwise([1, *[32] * 8, 16]):
        model += nn.Sequential(nn.Conv2d(before, after, 3, stride=2, padding=1), nn.ReLU(True))
    model += nn.Sequential(nn.Flatten(), nn.Linear(16, 1), nn.Sigmoid())
    model.cuda().eval()
    outputs = []
    for _ in steps(count):
        output = model(torch.rand(1, 1, 512, 512).pin_memory().cuda()).cpu()
        if keeps_outputs:
            outputs.append(output)


def fragment(count: int) -> None:
    """A temporary that outgrows every cached block, as in pytorch#35901."""
    weights = torch.zeros(16 << 20, device="cuda")
    for step in steps(count):
        weights[0] = torch.ones((20 << 18) + step * (1 << 17), device="cuda").sum()


if __name__ == "__main__":
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 100
    if sys.argv[1] == "fragments":
        fragment(count)
    else:
        classify(count, keeps_outputs={"outputs_in_list": True, "healthy": False}[sys.argv[1]])
