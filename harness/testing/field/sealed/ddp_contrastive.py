"""Learn contrastive embeddings on two gloo ranks with a shared queue of negatives."""

import os
import sys
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
STEPS = max(1, int(700 * SCALE))

os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(rank)
encoder = nn.Sequential(nn.Linear(300, 512), nn.ReLU(), nn.Linear(512, 128))
model = DistributedDataParallel(encoder)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
negatives = nn.functional.normalize(torch.randn(32, 64 * world, 128), dim=2)

with tempfile.TemporaryDirectory() as folder:
    for step in range(1, STEPS + 1):
        items = torch.randn(64, 300)
        queries = nn.functional.normalize(model(nn.functional.dropout(items, 0.3)))
        with torch.no_grad():
            keys = nn.functional.normalize(encoder(nn.functional.dropout(items, 0.3)))
        logits = queries @ torch.cat([keys, negatives.flatten(0, 1)]).T / 0.1
        loss = nn.functional.cross_entropy(logits, torch.arange(len(items)))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        everyone = [torch.empty_like(keys) for _ in range(world)]
        dist.all_gather(everyone, keys)
        negatives[step % len(negatives)] = torch.cat(everyone)
        if step % 50 == 0:
            if rank == 0:
                torch.save([encoder.state_dict(), optimizer.state_dict()], Path(folder) / "last.pt")
                print(step, loss.item())
            dist.barrier()
dist.barrier()
del model
dist.destroy_process_group()
