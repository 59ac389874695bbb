"""Train a ResNet-18 on synthetic images with SGD and cross-entropy."""

import sys

import torch
import torchvision  # type: ignore[import-not-found]

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
torch.manual_seed(0)
patterns = torch.randn(10, 3, 64, 64)
model = torchvision.models.resnet18(num_classes=10).train()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=5e-4)
criterion = torch.nn.CrossEntropyLoss()
for step in range(round(14 * scale)):
    labels = torch.randint(10, (16,))
    images = patterns[labels] + torch.randn(16, 3, 64, 64)
    optimizer.zero_grad()
    loss = criterion(model(images), labels)
    loss.backward()
    optimizer.step()
    print(f"step {step} loss {loss.item():.4f}")
