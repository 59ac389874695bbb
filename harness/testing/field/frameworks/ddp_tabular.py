"""Train a tabular regressor with DistributedDataParallel on two gloo ranks."""

import sys
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1

dist.init_process_group("gloo")
torch.manual_seed(0)
features = torch.randn(8192, 128)
data = TensorDataset(features, (features @ torch.randn(128, 1) / 10).sin())
sampler = DistributedSampler(data)
loader = DataLoader(data, batch_size=256, sampler=sampler)
model = DistributedDataParallel(
    nn.Sequential(nn.Linear(128, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 1))
)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)

with tempfile.TemporaryDirectory() as folder:
    for epoch in range(max(1, round(33 * SCALE))):
        sampler.set_epoch(epoch)
        total = torch.zeros(())
        for x, y in loader:
            loss = nn.functional.mse_loss(model(x), y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.detach()
        dist.all_reduce(total)
        if dist.get_rank() == 0:
            print(f"epoch {epoch}: loss {total.item() / len(loader) / dist.get_world_size():.4f}")
            torch.save(model.module.state_dict(), Path(folder) / "last.pt")

dist.barrier()
dist.destroy_process_group()
