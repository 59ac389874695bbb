"""A buffer of 400 MiB fills and is cleared. With `audit`, 16 KiB a step are kept beside it."""

import sys

import torch
from torch import nn

policy = nn.Sequential(nn.Linear(256, 1024), nn.Tanh(), nn.Linear(1024, 1024))
rollout, audit = [], []
for _ in range(round(3300 * float(sys.argv[-1]))):
    with torch.no_grad():
        actions = policy(torch.randn(256, 256))
    rollout.append(actions)
    if "audit" in sys.argv:
        audit.append(actions[:4].clone())
    if len(rollout) == 400:
        rollout.clear()
