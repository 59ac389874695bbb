"""Train a small GAN on striped textures, showing the critic a pool of earlier fakes."""

import random
import sys
import tempfile
from pathlib import Path

import torch
from torch import nn
from torchvision.utils import save_image

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
STEPS = max(1, int(750 * SCALE))
POOL = 100

torch.manual_seed(0)
generator = nn.Sequential(
    nn.Linear(32, 32 * 64),
    nn.Unflatten(1, (32, 8, 8)),
    nn.ReLU(),
    nn.ConvTranspose2d(32, 16, 4, 2, 1),
    nn.BatchNorm2d(16),
    nn.ReLU(),
    nn.ConvTranspose2d(16, 3, 4, 2, 1),
    nn.Tanh(),
)
critic = nn.Sequential(
    nn.Conv2d(3, 16, 4, 2, 1),
    nn.LeakyReLU(0.2),
    nn.Conv2d(16, 32, 4, 2, 1),
    nn.LeakyReLU(0.2),
    nn.Flatten(),
    nn.Linear(32 * 64, 1),
)
g_optimizer = torch.optim.Adam(generator.parameters(), 2e-4, betas=(0.5, 0.999))
c_optimizer = torch.optim.Adam(critic.parameters(), 2e-4, betas=(0.5, 0.999))
pool = []


def earlier(fakes):
    if len(pool) < POOL:
        pool.append(fakes)
        return fakes
    slot = random.randrange(POOL)
    old, pool[slot] = pool[slot], fakes
    return old


with tempfile.TemporaryDirectory() as folder:
    for step in range(STEPS):
        real = torch.sin(torch.rand(32, 3, 1, 1) * torch.arange(32)).expand(-1, -1, 32, -1)
        fakes = generator(torch.randn(32, 32))
        c_loss = ((critic(real) - 1) ** 2).mean() + (critic(earlier(fakes.detach())) ** 2).mean()
        c_optimizer.zero_grad()
        c_loss.backward()
        c_optimizer.step()
        g_loss = ((critic(fakes) - 1) ** 2).mean()
        g_optimizer.zero_grad()
        g_loss.backward()
        g_optimizer.step()
        if step % 50 == 0:
            save_image(fakes, Path(folder) / "samples.png", normalize=True)
            print(step, c_loss.item(), g_loss.item())
