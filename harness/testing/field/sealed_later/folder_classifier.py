"""Train a small timm classifier on a folder of JPEG files with loader workers."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import timm
import timm.utils
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, transforms


def write_images(root):
    rng = np.random.default_rng(0)
    for index in range(192):
        folder = root / f"class{index % 6}"
        folder.mkdir(parents=True, exist_ok=True)
        pixels = rng.integers(0, 130 + 20 * (index % 6), (24, 32, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((256, 192)).save(folder / f"{index}.jpg")


def main(scale, root):
    torch.manual_seed(0)
    write_images(root / "train")
    augment = transforms.Compose(
        [
            transforms.RandomResizedCrop(64),
            transforms.RandomHorizontalFlip(),
            transforms.ColorJitter(0.2, 0.2),
            transforms.ToTensor(),
        ]
    )
    images = datasets.ImageFolder(root / "train", augment)
    loader = DataLoader(images, batch_size=32, shuffle=True, num_workers=2)
    model = timm.create_model("resnet10t", num_classes=6, channels=(16, 32, 64, 128))
    average = timm.utils.ModelEmaV3(model, decay=0.99)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)
    history = []
    for epoch in range(11 * scale):
        for inputs, labels in loader:
            loss = torch.nn.functional.cross_entropy(model(inputs), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            average.update(model)
            history.append(loss.item())
        state = {"model": average.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(state, root / "last.pt")
        print(f"epoch {epoch} loss {np.mean(history[-len(loader) :]):.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(int(sys.argv[-1]), Path(directory))
