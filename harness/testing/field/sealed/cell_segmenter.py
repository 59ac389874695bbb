"""Segment cells in microscope images read from disk by DataLoader workers."""

import random
import sys
import tempfile
from pathlib import Path

import torch
from PIL import Image, ImageDraw
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
EPOCHS = max(1, int(20 * SCALE))


class Slides(Dataset):
    def __init__(self, folder):
        self.paths = sorted(Path(folder).glob("*.png"))
        self.augment = v2.Compose(
            [
                v2.RandomRotation(30),
                v2.RandomResizedCrop(64),
                v2.ToImage(),
                v2.ToDtype(torch.float32, scale=True),
            ]
        )

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        with Image.open(self.paths[index]) as image:
            mask = self.augment(image).as_subclass(torch.Tensor)
        return mask + 0.5 * torch.randn_like(mask), mask


def main(folder):
    for number in range(256):
        image = Image.new("L", (192, 192))
        for _ in range(12):
            centre = (random.randrange(192), random.randrange(192))
            ImageDraw.Draw(image).circle(centre, random.randint(5, 16), fill=255)
        image.save(Path(folder) / f"{number}.png")
    loader = DataLoader(Slides(folder), batch_size=16, shuffle=True, num_workers=2)
    model = nn.Sequential(
        nn.Conv2d(1, 16, 4, 2, 1),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, 1, 1),
        nn.ReLU(),
        nn.ConvTranspose2d(32, 1, 4, 2, 1),
    )
    optimizer = torch.optim.Adam(model.parameters())
    for epoch in range(EPOCHS):
        for images, masks in loader:
            loss = nn.functional.binary_cross_entropy_with_logits(model(images), masks)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(epoch, loss.item())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workdir:
        main(workdir)
