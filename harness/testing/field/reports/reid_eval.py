"""Score an identity classifier on packed records, noting each record's camera.
https://github.com/KaiyangZhou/deep-person-reid/pull/493"""

import sys
from collections import Counter

import torch
from torch import nn

FIXED = "fixed" in sys.argv[1:]
STEPS = 230
PIXELS = 3 * 64 * 32


def read_batches():
    """A record is one row: the person, the camera, then the pixels."""
    for _ in range(STEPS):
        records = torch.empty(16, 2 + PIXELS).random_(0, 6)
        yield records[:, 2:].reshape(-1, 3, 64, 32), records[:, 0], records[:, 1]


class Evaluator:
    def __init__(self, model):
        self.model = model.eval()
        self.correct = 0
        self.cameras = []

    @torch.no_grad()
    def run(self, batches):
        for step, (images, people, cams) in enumerate(batches):
            guess = self.model(images / 6).argmax(1)
            self.correct += int((guess == people).sum())
            self.cameras.extend(cams.tolist() if FIXED else cams)
            print(f"step {step}", flush=True)
        return self.correct / len(self.cameras), Counter(int(c) for c in self.cameras)


if __name__ == "__main__":
    backbone = nn.Sequential(
        nn.Conv2d(3, 16, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(16, 64, 5, padding=2),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(64, 6),
    )
    Evaluator(backbone).run(read_batches())
