"""Fine-tune a timm ResNet on leaf photos with mixup and an EMA of the weights."""

import copy
import sys

import timm
import torch
from timm.data import Mixup
from timm.loss import SoftTargetCrossEntropy
from timm.optim import create_optimizer_v2
from timm.utils import ModelEmaV3

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
EPOCHS = max(1, int(12 * SCALE))

torch.manual_seed(0)
model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=10)
ema = ModelEmaV3(model, decay=0.9)
optimizer = create_optimizer_v2(model, "sgd", lr=0.01, momentum=0.9)
mixup, criterion = Mixup(mixup_alpha=0.2, num_classes=10), SoftTargetCrossEntropy()
species = torch.randn(10, 3, 64, 64)


def leaves(count):
    labels = torch.randint(10, (count,))
    return species[labels] + torch.randn(count, 3, 64, 64), labels


val_images, val_labels = leaves(32)
best_loss, best_weights = float("inf"), None
for epoch in range(EPOCHS):
    for _ in range(6):
        images, targets = mixup(*leaves(8))
        optimizer.zero_grad()
        criterion(model(images), targets).backward()
        optimizer.step()
        ema.update(model)
    with torch.no_grad():
        val_loss = torch.nn.functional.cross_entropy(ema.module(val_images), val_labels).item()
    if val_loss < best_loss:
        best_loss, best_weights = val_loss, copy.deepcopy(ema.module.state_dict())
    print(epoch, val_loss)
model.load_state_dict(best_weights)
