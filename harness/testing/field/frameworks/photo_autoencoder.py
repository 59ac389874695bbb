"""Train a denoising autoencoder on JPEG photos of varying size, using persistent workers."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1


class Photos(Dataset):
    def __init__(self, root):
        self.paths = sorted(root.glob("*.jpg"))
        self.transform = transforms.Compose(
            [transforms.RandomResizedCrop(64), transforms.ColorJitter(0.2), transforms.ToTensor()]
        )

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        with Image.open(self.paths[index]) as image:
            return self.transform(image.convert("RGB"))


def main(root):
    rng = np.random.default_rng(0)
    for number in range(96):
        sketch = Image.fromarray(rng.integers(0, 256, (12, 12, 3), dtype=np.uint8))
        sketch.resize(rng.integers(200, 1100, 2).tolist()).save(root / f"{number}.jpg")
    loader = DataLoader(Photos(root), 16, shuffle=True, num_workers=2, persistent_workers=True)
    model = nn.Sequential(
        nn.Conv2d(3, 32, 4, 2, 1),
        nn.ReLU(),
        nn.Conv2d(32, 64, 4, 2, 1),
        nn.ReLU(),
        nn.ConvTranspose2d(64, 32, 4, 2, 1),
        nn.ReLU(),
        nn.ConvTranspose2d(32, 3, 4, 2, 1),
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    for epoch in range(max(1, round(27 * SCALE))):
        for images in loader:
            loss = nn.functional.mse_loss(model(images + 0.1 * torch.randn_like(images)), images)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.4f}")


if __name__ == "__main__":
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
