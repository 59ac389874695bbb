"""Usage: host_shortages.py NAME SCALE. Each works for a while, and then takes too much memory."""

import sys
import time

import numpy as np
import torch

model = torch.nn.Linear(128, 4000)


def train(seconds, kept=None):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        scores = model(torch.randn(16, 128))
        scores.sum().backward()
        if kept is not None:
            kept.append(scores.detach())
        time.sleep(0.01)


@torch.no_grad()
def evaluate():
    scores = model(torch.randn(32_000, 128))
    chances = scores.softmax(-1)
    time.sleep(0.5)
    return chances.max()


class Features(torch.utils.data.Dataset):
    rows = None

    def __len__(self):
        return 3000

    def __getitem__(self, index):
        if self.rows is None:
            self.rows = np.ones((40_000, 1000), np.float32)
        time.sleep(0.001)
        return self.rows[index]


def evaluation():
    unused = np.zeros(3 << 30, np.uint8)
    train(4)
    evaluate()
    return unused


def jump_after_a_leak():
    kept = []
    train(6, kept)
    evaluate()


def workers():
    train(4)
    list(torch.utils.data.DataLoader(Features(), 10, num_workers=6))


def refused():
    train(3)
    np.ones((1 << 23, 1 << 23), np.float32)


globals()[sys.argv[1]]()
