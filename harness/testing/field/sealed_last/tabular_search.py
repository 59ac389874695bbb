"""Random search over the hyperparameters of a tabular classifier."""

import atexit
import random
import sys

import torch
from torch import nn


class Trial:
    def __init__(self, width, rate, dropout):
        self.model = nn.Sequential(
            nn.Linear(64, width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, 5),
        )
        self.optimizer = torch.optim.Adam(self.model.parameters(), rate)
        self.finished = False
        atexit.register(self.finish)

    def run(self, x, y):
        for rows in torch.randperm(8000).split(200):
            self.optimizer.zero_grad()
            nn.functional.cross_entropy(self.model(x[rows]), y[rows]).backward()
            self.optimizer.step()
        self.model.eval()
        with torch.no_grad():
            self.accuracy = (self.model(x[8000:]).argmax(1) == y[8000:]).float().mean().item()
        return self.accuracy

    def finish(self):
        if not self.finished:
            self.finished = True
            print("trial ended", getattr(self, "accuracy", None))


def main(scale):
    random.seed(0)
    torch.manual_seed(0)
    x = torch.randn(12000, 64)
    y = (x @ torch.randn(64, 5)).argmax(1)
    results = []
    for _ in range(38 * scale):
        settings = (
            random.choice([128, 256, 384, 640]),
            10 ** random.uniform(-4, -2),
            random.uniform(0, 0.3),
        )
        trial = Trial(*settings)
        results.append((trial.run(x, y), settings))
        trial.finish()
    print("best", max(results))


if __name__ == "__main__":
    main(int(sys.argv[-1]))
