"""Train a small ResNet on rendered shapes, validating and checkpointing each epoch."""

import copy
import random
import sys
import tempfile
from pathlib import Path

import torch
from PIL import Image, ImageDraw
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms
from torchvision.models.resnet import BasicBlock, ResNet


class Shapes(Dataset):
    def __init__(self, size, offset):
        self.size, self.offset = size, offset
        self.transform = transforms.Compose(
            [transforms.RandomResizedCrop(48, (0.6, 1)), transforms.ToTensor()]
        )

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        rng = random.Random(index + self.offset)
        image = Image.new("RGB", (96, 96))
        draw = ImageDraw.Draw(image)
        x, y = rng.randrange(50), rng.randrange(50)
        (draw.ellipse, draw.rectangle)[index % 2](
            (x, y, x + 40, y + 40), fill=(rng.randrange(256), 128, 200)
        )
        return self.transform(image), index % 2


def main(scale):
    torch.manual_seed(0)
    train = DataLoader(Shapes(64, 0), batch_size=16, shuffle=True, num_workers=1)
    valid = DataLoader(Shapes(32, 1000), batch_size=32)
    model = ResNet(BasicBlock, [1, 1, 1, 1], num_classes=2)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    best, best_state = -1.0, None
    with tempfile.TemporaryDirectory() as folder:
        for epoch in range(14 * scale):
            model.train()
            for images, labels in train:
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(model(images), labels).backward()
                optimizer.step()
            model.eval()
            with torch.no_grad():
                accuracy = sum((model(x).argmax(1) == y).sum().item() for x, y in valid) / 32
            if accuracy > best:
                best, best_state = accuracy, copy.deepcopy(model.state_dict())
            torch.save({"epoch": epoch, "model": model.state_dict()}, Path(folder) / "last.pt")
            print(f"epoch {epoch} accuracy {accuracy:.3f}")
        torch.save(best_state, Path(folder) / "best.pt")


if __name__ == "__main__":
    main(int(sys.argv[-1]))
