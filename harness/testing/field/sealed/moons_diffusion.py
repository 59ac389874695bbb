"""Train a toy diffusion model on two moons and plot samples as it learns."""

import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
STEPS = max(1, int(5400 * SCALE))

plt.switch_backend("Agg")
torch.manual_seed(0)
net = nn.Sequential(nn.Linear(3, 192), nn.SiLU(), nn.Linear(192, 192), nn.SiLU(), nn.Linear(192, 2))
optimizer = torch.optim.Adam(net.parameters(), lr=1e-3)


def moons(count):
    angle, side = torch.rand(count) * torch.pi, torch.randint(2, (count,)) * 2 - 1
    return torch.stack([angle.cos() + 0.5 * side, side * (angle.sin() - 0.25)], 1)


@torch.no_grad()
def plot_samples(path):
    x = torch.randn(1000, 2)
    for t in torch.linspace(1, 0.05, 20):
        x -= 0.05 * net(torch.cat([x, t.expand(len(x), 1)], 1))
    plt.figure(figsize=(7, 7))
    plt.scatter(*x.T.numpy(), s=4)
    plt.savefig(path, dpi=120)


with tempfile.TemporaryDirectory() as folder:
    for step in range(1, STEPS + 1):
        data, noise, t = moons(256), torch.randn(256, 2), torch.rand(256, 1)
        predicted = net(torch.cat([(1 - t) * data + t * noise, t], 1))
        loss = nn.functional.mse_loss(predicted, noise - data)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 150 == 0:
            plot_samples(Path(folder) / "samples.png")
            print(step, loss.item())
