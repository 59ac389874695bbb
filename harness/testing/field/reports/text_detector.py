"""Train a text-region detector from a table of box annotations.
https://github.com/WenmuZhou/DBNet.pytorch/issues/155"""

import sys

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

FIXED = "fixed" in sys.argv[1:]
STEPS = 560
BATCH = 4
SIDE = 96


def load_image(item):
    rng = np.random.default_rng(item["image_id"])
    item["image"] = rng.random((1, SIDE, SIDE), dtype=np.float32)
    return item


def make_target(item):
    item["mask"] = np.zeros((1, SIDE, SIDE), dtype=np.float32)
    item["mask"][:, item["y"] : item["y"] + 12, item["x"] : item["x"] + 40] = 1
    return item


class Boxes(Dataset):
    def __init__(self, table, pipeline):
        self.annotations = table.to_dict("records")
        self.pipeline = pipeline

    def __len__(self):
        return len(self.annotations)

    def __getitem__(self, index):
        item = self.annotations[index]
        if FIXED:
            item = dict(item)
        for stage in self.pipeline:
            item = stage(item)
        return item["image"] + item["mask"], item["mask"]


def main():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 50, (STEPS * BATCH, 2)), columns=["x", "y"])
    table["image_id"] = table.index
    loader = DataLoader(Boxes(table, [load_image, make_target]), BATCH, shuffle=True)
    net = nn.Sequential(
        nn.Conv2d(1, 32, 4, stride=4),
        *(layer for _ in range(8) for layer in (nn.ReLU(), nn.Conv2d(32, 32, 3, padding=1))),
        nn.Conv2d(32, 16, 1),
        nn.PixelShuffle(4),
    )
    opt = torch.optim.Adam(net.parameters())
    for step, (images, masks) in enumerate(loader):
        loss = nn.functional.binary_cross_entropy_with_logits(net(images), masks)
        opt.zero_grad()
        loss.backward()
        opt.step()
        print(f"step {step}", flush=True)


if __name__ == "__main__":
    main()
