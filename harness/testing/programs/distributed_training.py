"""Usage: torchrun ... distributed_training.py RANK... Trains with DDP, and those ranks keep their outputs."""

import sys
import time

import torch
import torch.distributed as dist

import memslope

dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 256))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
outputs = []
for _ in memslope.steps(range(400)):
    output = model(torch.randn(64, 64))
    output.square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
    if str(dist.get_rank()) in sys.argv[1:]:
        outputs.append(output.detach())
    time.sleep(0.01)
dist.destroy_process_group()
