"""Train a sensor forecaster on two gloo ranks, with rank 0 reporting the forecast error."""

import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1


def next_batch():
    t = torch.arange(257) * torch.rand(32, 4, 1) * 0.3
    series = t.sin() + 0.1 * torch.randn_like(t)
    return series[..., :-1], series[..., 1:]


dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
net = nn.Sequential(
    nn.ConstantPad1d((8, 0), 0),
    nn.Conv1d(4, 48, 5),
    nn.ReLU(),
    nn.Conv1d(48, 48, 5),
    nn.ReLU(),
    nn.Conv1d(48, 4, 1),
)
model = DistributedDataParallel(net)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
residuals = []

for step in range(max(1, round(380 * SCALE))):
    past, future = next_batch()
    forecast = model(past)
    loss = nn.functional.mse_loss(forecast, future)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if rank == 0:
        residuals.append((forecast - future).detach())
        if step % 20 == 0:
            print(f"step {step}: MAE {torch.cat(residuals[-20:]).abs().mean():.4f}")

dist.barrier()
dist.destroy_process_group()
