"""Try many learning rates in one process, with a short training run for each.
https://github.com/mosaicml/composer/pull/1769"""

import atexit
import random
import sys

import torch
from torch import nn

FIXED = "fixed" in sys.argv[1:]
STEPS = 200


class Run:
    def __init__(self, lr):
        self.model = nn.Sequential(nn.Linear(256, 256), nn.Tanh(), nn.Linear(256, 1))
        self.opt = torch.optim.SGD(self.model.parameters(), lr=lr, momentum=0.9)
        self.closed = False
        atexit.register(self.close)

    def fit(self, x, y):
        for _ in range(60):
            self.opt.zero_grad()
            loss = nn.functional.huber_loss(self.model(x), y)
            loss.backward()
            self.opt.step()
        return loss.item()

    def close(self):
        self.closed = True
        if FIXED:
            atexit.unregister(self.close)


def trial(lr, x, y):
    run = Run(lr)
    try:
        return run.fit(x, y)
    finally:
        run.close()


inputs = torch.randn(64, 256)
targets = inputs[:, :8].sum(1, keepdim=True)
best = (float("inf"), 0.0)
for step in range(STEPS):
    lr = 10 ** random.uniform(-4, -1)
    best = min(best, (trial(lr, inputs, targets), lr))
    print(f"step {step}", flush=True)
