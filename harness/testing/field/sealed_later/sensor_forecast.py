"""Train a convolutional forecaster on random windows of sensor recordings."""

import random
import sys

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

WINDOW, HORIZON, CHANNELS = 256, 16, 6


class Windows(Dataset):
    def __init__(self):
        rng = np.random.default_rng(0)
        self.recordings = rng.standard_normal((8, CHANNELS, 20000), np.float32).cumsum(-1)
        self.prepared = {}

    def __len__(self):
        return 1024

    def prepare(self, recording, start, gain):
        key = (recording, start, gain)
        if key not in self.prepared:
            window = self.recordings[recording, :, start : start + WINDOW + HORIZON]
            window = window - window.mean(1, keepdims=True)
            self.prepared[key] = gain * window / (window.std(1, keepdims=True) + 1e-6)
        return self.prepared[key]

    def __getitem__(self, index):
        start = random.randrange(self.recordings.shape[-1] - WINDOW - HORIZON)
        window = torch.from_numpy(self.prepare(index % 8, start, random.uniform(0.8, 1.2)))
        return window[:, :WINDOW], window[:, WINDOW:]


def main(scale):
    torch.manual_seed(0)
    loader = DataLoader(
        Windows(), batch_size=32, shuffle=True, num_workers=2, persistent_workers=True
    )
    model = nn.Sequential(
        nn.Conv1d(CHANNELS, 64, 5, padding=2),
        nn.GELU(),
        nn.Conv1d(64, 96, 5, stride=2, padding=2),
        nn.GELU(),
        nn.Conv1d(96, 64, 5, stride=2, padding=2),
        nn.GELU(),
        nn.Flatten(),
        nn.Linear(16 * WINDOW, CHANNELS * HORIZON),
        nn.Unflatten(1, (CHANNELS, HORIZON)),
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4)
    for epoch in range(12 * scale):
        total = 0.0
        for past, future in loader:
            loss = nn.functional.mse_loss(model(past), future)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        print(f"epoch {epoch} mse {total / len(loader):.4f}")


if __name__ == "__main__":
    main(int(sys.argv[-1]))
