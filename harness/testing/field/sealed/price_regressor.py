"""Fit a residual MLP to tabular house prices with Accelerate."""

import sys

import torch
from accelerate import Accelerator
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
EPOCHS = max(1, int(45 * SCALE))


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.net = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
        )

    def forward(self, x):
        return x + self.net(x)


torch.manual_seed(0)
features = torch.randn(3200, 24)
prices = (features @ torch.randn(24, 1)).tanh() + 0.1 * torch.randn(3200, 1)
model = nn.Sequential(nn.Linear(24, 64), *[Block(64) for _ in range(5)], nn.Linear(64, 1))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
loader = DataLoader(TensorDataset(features, prices), batch_size=32, shuffle=True)
accelerator = Accelerator(cpu=True)
model, optimizer, loader = accelerator.prepare(model, optimizer, loader)

smoothed = 0.0
for epoch in range(EPOCHS):
    for x, y in loader:
        loss = nn.functional.huber_loss(model(x), y)
        accelerator.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        smoothed = 0.98 * smoothed + 0.02 * loss
    accelerator.print(f"epoch {epoch}: loss {smoothed.item():.4f}")
