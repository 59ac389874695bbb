"""Write a folder of JPEG files, then decode and augment them with two DataLoader workers."""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, transforms  # type: ignore[import-not-found]

if __name__ == "__main__":
    scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    for index in range(128):
        folder = Path("photos", f"class{index % 4}")
        folder.mkdir(parents=True, exist_ok=True)
        photo = Image.fromarray(rng.integers(0, 256, (24, 32, 3), dtype=np.uint8))
        photo.resize((320 + index, 240 + index)).save(folder / f"{index}.jpg", quality=90)

    augment = transforms.Compose(
        [
            transforms.RandomResizedCrop(160),
            transforms.RandomHorizontalFlip(),
            transforms.ColorJitter(0.3, 0.3, 0.3),
            transforms.ToTensor(),
            transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ]
    )
    photos = datasets.ImageFolder("photos", augment)
    loader = DataLoader(photos, batch_size=16, shuffle=True, num_workers=2)
    for epoch in range(round(5 * scale)):
        mean = sum(images.mean().item() for images, _ in loader) / len(loader)
        print(f"epoch {epoch} mean {mean:.4f}")
