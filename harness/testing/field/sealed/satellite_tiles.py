"""Classify land cover from random tiles of large scenes, loaded by two workers."""

import random
import sys

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
EPOCHS = max(1, int(22 * SCALE))


class Tiles(Dataset):
    def __init__(self):
        rng = np.random.default_rng(0)
        self.scenes = rng.integers(0, 200, (6, 4, 1024, 1024), dtype=np.uint8)
        self.scenes += np.arange(6, dtype=np.uint8)[:, None, None, None] * 10
        self.tiles = {}

    def __len__(self):
        return 384

    def read(self, scene, top, left):
        key = (scene, top, left)
        if key not in self.tiles:
            self.tiles[key] = self.scenes[scene, :, top : top + 64, left : left + 64].copy()
        return self.tiles[key]

    def __getitem__(self, index):
        scene = index % len(self.scenes)
        tile = self.read(scene, random.randrange(960), random.randrange(960))
        return torch.from_numpy(tile).float() / 255, scene


def main():
    loader = DataLoader(
        Tiles(), batch_size=16, shuffle=True, num_workers=2, persistent_workers=True
    )
    model = nn.Sequential(
        nn.Conv2d(4, 24, 3, 2),
        nn.BatchNorm2d(24),
        nn.ReLU(),
        nn.Conv2d(24, 48, 3),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(48, 6),
    )
    optimizer = torch.optim.Adam(model.parameters())
    for epoch in range(EPOCHS):
        for tiles, labels in loader:
            loss = nn.functional.cross_entropy(model(tiles), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(epoch, loss.item())


if __name__ == "__main__":
    main()
