"""Train ResNet-18 to spot surface defects in large images, noting each step's hardest images."""

import sys

import timm
import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1


def next_batch():
    images, labels = torch.randn(4, 3, 192, 192), torch.randint(2, (4,))
    row = torch.randint(180, ()).item()
    images[labels == 1, :, row : row + 4] += 2
    return images, labels


torch.manual_seed(0)
model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=2).train()
optimizer = torch.optim.SGD(model.parameters(), lr=0.005, momentum=0.9)
hardest = []

for step in range(max(1, round(29 * SCALE))):
    images, labels = next_batch()
    losses = nn.functional.cross_entropy(model(images), labels, reduction="none")
    optimizer.zero_grad()
    losses.mean().backward()
    optimizer.step()
    hardest.append((losses.max().item(), images[losses.topk(2).indices]))
    if step % 4 == 0:
        print(f"step {step}: loss {losses.mean().item():.3f}")

loss, pair = max(hardest, key=lambda entry: entry[0])
print(f"hardest pair: loss {loss:.3f}, mean brightness {pair.mean():.3f}")
