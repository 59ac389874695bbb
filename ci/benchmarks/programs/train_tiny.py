"""Train a tiny GRU cell to predict the next point of a sine wave."""

import sys

import torch
from torch import nn

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
torch.manual_seed(0)
cell, head = nn.GRUCell(1, 16), nn.Linear(16, 1)
optimizer = torch.optim.Adam([*cell.parameters(), *head.parameters()], lr=3e-3)
times = torch.linspace(0, 6, 21).view(-1, 1, 1)
for step in range(round(1100 * scale)):
    wave = torch.sin(times + 6.28 * torch.rand(8, 1))
    hidden = torch.zeros(8, 16)
    predictions = []
    for point in wave[:-1]:
        hidden = cell(point, hidden)
        predictions.append(head(hidden))
    loss = nn.functional.mse_loss(torch.stack(predictions), wave[1:])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 50 == 0:
        print(f"step {step} loss {loss.item():.4f}")
