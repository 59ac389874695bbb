"""Train a tiny MLP, compiled with torch.compile, to fit a smooth function."""

import os
import sys
import tempfile

import torch
from torch import nn
from torch._inductor import config

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1

# Skipping the precompiled header and the SIMD probes makes a cold compile much cheaper.
config.compile_threads = 1
config.cpp_cache_precompile_headers = False
config.cpp.vec_isa_ok = False


def train():
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Linear(16, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 1)
    )
    compiled = torch.compile(model)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    for step in range(max(1, round(3400 * SCALE))):
        x = torch.randn(256, 16)
        loss = nn.functional.mse_loss(compiled(x), x.sin().mean(1, keepdim=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 250 == 0:
            print(f"step {step}: loss {loss.item():.5f}")


with tempfile.TemporaryDirectory() as folder:
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = folder
    train()
