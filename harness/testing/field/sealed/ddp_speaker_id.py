"""Train a speaker classifier on two gloo ranks and report the agreement of their gradients."""

import os
import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
STEPS = max(1, int(860 * SCALE))

os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(0)
voices = torch.randn(100, 40, 1)
net = nn.Sequential(
    nn.Conv1d(40, 64, 5),
    nn.ReLU(),
    nn.Conv1d(64, 96, 3, dilation=2),
    nn.ReLU(),
    nn.AdaptiveAvgPool1d(1),
    nn.Flatten(),
    nn.Linear(96, 100),
)
model = DistributedDataParallel(net)
optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)
torch.manual_seed(rank + 1)


def batch_loss(module):
    speakers = torch.randint(100, (24,))
    frames = voices[speakers] + 3 * torch.randn(24, 40, 80)
    return nn.functional.cross_entropy(module(frames), speakers)


gathered = {}
for step in range(STEPS):
    optimizer.zero_grad()
    batch_loss(model).backward()
    optimizer.step()
    if step % 20 == 0:
        grads = torch.autograd.grad(batch_loss(net), list(net.parameters()))
        local = torch.cat([g.flatten() for g in grads])
        if rank == 0:
            gathered[step] = [torch.empty_like(local) for _ in range(world)]
        dist.gather(local, gathered.get(step), dst=0)
    if rank == 0 and step % 200 == 0:
        print(step, torch.cosine_similarity(*gathered[step][:2], dim=0).item())
dist.barrier()
del model
dist.destroy_process_group()
