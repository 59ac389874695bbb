"""Train a compiled convolutional surrogate of the heat equation."""

import sys

import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
STEPS = max(1, int(1650 * SCALE))
STENCIL = torch.tensor([[[[0.0, 0.2, 0.0], [0.2, 0.2, 0.2], [0.0, 0.2, 0.0]]]])


def simulate(count, side):
    start = end = torch.rand(count, 1, side, side)
    for _ in range(3):
        end = nn.functional.conv2d(end, STENCIL, padding=1)
    return start, end


torch.manual_seed(0)
net = nn.Sequential(nn.Conv2d(1, 16, 5, padding=2), nn.Tanh(), nn.Conv2d(16, 1, 3, padding=1))
model = torch.compile(net, backend="aot_eager")
optimizer = torch.optim.Adam(net.parameters(), lr=1e-3)
history = []
for step in range(1, STEPS + 1):
    start, end = simulate(16, 32)
    loss = nn.functional.mse_loss(model(start), end)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 100 == 0:
        with torch.no_grad():
            start, end = simulate(16, 128)
            error = (model(start) - end).abs().mean().item()
        history.append({"step": step, "loss": loss.item(), "fine_grid_error": error})
        print(history[-1])
