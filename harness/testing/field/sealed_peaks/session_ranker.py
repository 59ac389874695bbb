"""Train a click model on browsing sessions with pretrained item vectors."""

import os
import tempfile

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

ITEMS, DIM = 300_000, 256


class Sessions(Dataset):
    def __init__(self, path, count):
        self.path = path
        self.clicks = np.random.default_rng(0).integers(0, ITEMS, (count, 20))
        self.vectors = None

    def __len__(self):
        return len(self.clicks)

    def __getitem__(self, index):
        if self.vectors is None:
            self.vectors = np.load(self.path)
        items = self.clicks[index]
        return self.vectors[items[:-1]].mean(0), np.float32(items[-1] % 2)


def export_vectors(path):
    rng = np.random.default_rng(1)
    out = np.lib.format.open_memmap(path, mode="w+", dtype=np.float32, shape=(ITEMS, DIM))
    for start in range(0, ITEMS, 10_000):
        out[start : start + 10_000] = rng.random((10_000, DIM), dtype=np.float32)


def main():
    model = nn.Sequential(nn.Linear(DIM, 128), nn.ReLU(), nn.Linear(128, 1))
    optimizer = torch.optim.AdamW(model.parameters())
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "items.npy")
        export_vectors(path)
        loader = DataLoader(Sessions(path, 60_000), batch_size=128, shuffle=True, num_workers=6)
        for step, (x, y) in enumerate(loader):
            loss = nn.functional.binary_cross_entropy_with_logits(model(x).squeeze(1), y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if step % 100 == 0:
                print(f"step {step} loss {loss.item():.4f}")


if __name__ == "__main__":
    main()
