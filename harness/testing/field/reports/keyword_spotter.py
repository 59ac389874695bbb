"""Run a 1-D convolutional keyword spotter over clips of differing lengths.
https://github.com/pytorch/pytorch/issues/98688"""

import random
import sys

import torch
from torch import nn

FIXED = "fixed" in sys.argv[1:]
STEPS = 300
LONGEST = 1400


class Spotter(nn.Module):
    def __init__(self):
        super().__init__()
        self.front = nn.Conv1d(40, 64, 5, padding=2)
        self.back = nn.GRU(64, 32, batch_first=True)

    def forward(self, mel):
        frames = mel.shape[-1]
        if FIXED:
            mel = nn.functional.pad(mel, (0, LONGEST - frames))
        features = self.front(mel)
        states, _ = self.back(features[..., :frames].relu().transpose(1, 2))
        return states.amax(1)


def main():
    random.seed(0)
    model = Spotter().eval()
    with torch.no_grad():
        for step, frames in enumerate(random.sample(range(700, LONGEST), STEPS)):
            model(torch.randn(2, 40, frames))
            print(f"step {step}", flush=True)


if __name__ == "__main__":
    main()
