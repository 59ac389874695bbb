"""Fine-tune a pretrained ResNet-18 on an image folder, with new loader workers each epoch."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1


def write_images(root):
    rng = np.random.default_rng(0)
    for channel, name in enumerate(["rust", "moss", "water"]):
        (root / name).mkdir()
        for number in range(24):
            pixels = rng.integers(0, 160, (128, 128, 3), dtype=np.uint8)
            pixels[..., channel] += 80
            Image.fromarray(pixels).save(root / name / f"{number}.jpg")


def main(root):
    write_images(root)
    transform = timm.data.create_transform(64, is_training=True)
    loader = DataLoader(ImageFolder(root, transform), batch_size=12, shuffle=True, num_workers=2)
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=3).train()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    for epoch in range(max(1, round(9 * SCALE))):
        print(f"epoch {epoch}")
        total = 0.0
        for images, labels in loader:
            loss = torch.nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        print(f"loss {total / len(loader):.3f}")


if __name__ == "__main__":
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
