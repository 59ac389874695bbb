"""Train a click model whose embedding lookups are deferred; the collector is off for speed.
https://github.com/meta-pytorch/torchrec/pull/1226"""

import gc
import sys

import torch
from torch import nn

FIXED = "fixed" in sys.argv[1:]
STEPS = 390


class PendingLookup:
    def __init__(self, table, ids):
        self.rows = table(ids)
        self.callbacks = [self.pool]

    def pool(self, rows):
        return rows.mean(1)

    def wait(self):
        value = self.rows
        for callback in self.callbacks:
            value = callback(value)
        if FIXED:
            self.callbacks.clear()
        return value


def main():
    items = nn.Embedding(5000, 32).requires_grad_(False)
    tower = nn.Sequential(
        nn.Linear(32, 768), nn.ReLU(), nn.Linear(768, 768), nn.ReLU(), nn.Linear(768, 1)
    )
    opt = torch.optim.Adagrad(tower.parameters(), lr=0.01)
    gc.disable()
    for step in range(STEPS):
        history = torch.randint(5000, (256, 12))
        clicked = (history[:, :1] % 2).float()
        user = PendingLookup(items, history).wait()
        loss = nn.functional.binary_cross_entropy_with_logits(tower(user), clicked)
        opt.zero_grad()
        loss.backward()
        opt.step()
        print(f"step {step}", flush=True)


if __name__ == "__main__":
    main()
