"""Run a random hyperparameter search for a tabular classifier."""

import atexit
import random
import sys
import tempfile
from pathlib import Path

import torch
from torch import nn


class Trial:
    def __init__(self, path, width, rate, dropout):
        self.model = nn.Sequential(
            nn.Linear(100, width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, 5),
        )
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=rate)
        self.log = path.open("w")
        atexit.register(self.close)

    def fit(self, features, labels):
        for step in range(80):
            rows = torch.randint(len(features), (128,))
            loss = nn.functional.cross_entropy(self.model(features[rows]), labels[rows])
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            self.log.write(f"{step},{loss.item()}\n")

    @torch.no_grad()
    def accuracy(self, features, labels):
        return (self.model.eval()(features).argmax(1) == labels).float().mean().item()

    def close(self):
        self.log.close()


def main(scale, root):
    random.seed(0)
    torch.manual_seed(0)
    features = torch.randn(24000, 100)
    labels = (torch.tanh(features @ torch.randn(100, 20)) @ torch.randn(20, 5)).argmax(1)
    results = []
    for number in range(50 * scale):
        settings = (
            random.choice([128, 256, 384, 512]),
            10 ** random.uniform(-3.5, -2),
            random.uniform(0, 0.3),
        )
        trial = Trial(root / f"trial{number}.csv", *settings)
        trial.fit(features[:20000], labels[:20000])
        results.append((trial.accuracy(features[20000:], labels[20000:]), settings))
        trial.close()
    print("best", max(results))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(int(sys.argv[-1]), Path(directory))
