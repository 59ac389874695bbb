import itertools
import sys
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
torch.manual_seed(0)


class Views(Dataset):
    def __len__(self):
        return 50_000

    def __getitem__(self, index):
        time.sleep(0.008)
        generator = torch.Generator().manual_seed(index)
        image = torch.rand(3, 128, 128, generator=generator)
        return {"image": image, "mask": (image.mean(0, keepdim=True) > 0.5).float()}


def train(steps):
    model = nn.Sequential(nn.Conv2d(3, 4, 1), nn.ReLU(), nn.Conv2d(4, 1, 1))
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
    loader = DataLoader(Views(), batch_size=4, shuffle=True)
    batches = itertools.cycle(loader)
    for _ in range(steps):
        batch = next(batches)
        loss = nn.functional.binary_cross_entropy_with_logits(model(batch["image"]), batch["mask"])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return loss.item()


print(f"loss={train(240 * scale):.5f}")
