"""Fit a small normalising flow to points on a ring.
https://github.com/bayesiains/nflows/issues/10"""

import sys

import torch
from torch import nn

FIXED = "fixed" in sys.argv[1:]
STEPS = 720


class Standardise(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("avg_mean", torch.zeros(2))
        self.register_buffer("avg_var", torch.ones(2))

    def forward(self, x):
        var, mean = torch.var_mean(x, dim=0)
        with torch.set_grad_enabled(not FIXED):
            self.avg_mean.mul_(0.9).add_(0.1 * mean)
            self.avg_var.mul_(0.9).add_(0.1 * var)
        return (x - mean) / (var + 1e-5).sqrt(), -0.5 * (var + 1e-5).log().sum()


class Coupling(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 2))

    def forward(self, x):
        a, b = x.chunk(2, dim=1)
        scale, shift = self.net(a).tanh().chunk(2, dim=1)
        return torch.cat([b * scale.exp() + shift, a], dim=1), scale.mean()


flow = nn.ModuleList(kind() for _ in range(16) for kind in (Coupling, Standardise))
opt = torch.optim.Adam(flow.parameters(), lr=1e-3)

for step in range(STEPS):
    z = nn.functional.normalize(torch.randn(128, 2)) + 0.1 * torch.randn(128, 2)
    log_det = 0
    for layer in flow:
        z, change = layer(z)
        log_det = log_det + change
    loss = 0.5 * z.square().sum(1).mean() - log_det
    opt.zero_grad()
    loss.backward()
    opt.step()
    print(f"step {step}", flush=True)
