"""Distil a wide teacher into a smaller student, averaging weights after the warm-up."""

import copy
import sys

import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
STEPS = max(1, int(2700 * SCALE))
WARMUP, AVERAGE_EVERY, AVERAGE_LAST = 700, 25, 5


def mlp(width):
    return nn.Sequential(
        nn.Linear(256, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 50)
    )


def divergence(net, x):
    with torch.no_grad():
        target = (10 * teacher(x)).softmax(1)
    return nn.functional.kl_div(net(x).log_softmax(1), target, reduction="batchmean")


torch.manual_seed(0)
teacher, student = mlp(768).eval(), mlp(512)
averaged = copy.deepcopy(student).requires_grad_(False)
optimizer = torch.optim.AdamW(student.parameters(), lr=1e-3)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 0.05, total_iters=WARMUP)
held_out, snapshots = torch.randn(512, 256), []

for step in range(1, STEPS + 1):
    loss = divergence(student, torch.randn(64, 256))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    schedule.step()
    if step > WARMUP and step % AVERAGE_EVERY == 0:
        snapshots.append(copy.deepcopy(student.state_dict()))
        recent = snapshots[-AVERAGE_LAST:]
        averaged.load_state_dict({k: sum(s[k] for s in recent) / len(recent) for k in recent[0]})
    if step % 200 == 0:
        net = averaged if snapshots else student
        print(step, divergence(net, held_out).item())
