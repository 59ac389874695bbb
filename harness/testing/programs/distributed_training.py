"""Usage: torchrun ... distributed_training.py RANK... Those ranks keep their outputs."""

import ctypes
import sys
import time

import torch
import torch.distributed as dist

mark = ctypes.CDLL(None).memslope_step
dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 256))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
outputs = []
for _ in range(400):
    output = model(torch.randn(64, 64))
    output.square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
    if str(dist.get_rank()) in sys.argv[1:]:
        outputs.append(output.detach())
    time.sleep(0.01)
    mark()
dist.destroy_process_group()
