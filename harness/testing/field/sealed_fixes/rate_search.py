import sys
import time

import torch
from accelerate import Accelerator
from torch import nn

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
torch.manual_seed(0)
accelerator = Accelerator(cpu=True)
inputs = torch.randn(96, 256)
labels = (inputs[:, :8].sum(1) > 0).long()


def run_trial(lr):
    model = nn.Sequential(nn.Linear(256, 1024), nn.ReLU(), nn.Linear(1024, 2))
    optimizer = torch.optim.AdamW(model.parameters(), lr=lr)
    model, optimizer = accelerator.prepare(model, optimizer)
    for x, y in zip(inputs[:64].split(16), labels[:64].split(16)):
        time.sleep(0.035)
        optimizer.zero_grad()
        accelerator.backward(nn.functional.cross_entropy(model(x), y))
        optimizer.step()
    with torch.no_grad():
        return nn.functional.cross_entropy(model(inputs[64:]), labels[64:]).item()


results = {}
for lr in torch.logspace(-5, -2, 58 * scale).tolist():
    results[lr] = run_trial(lr)
best = min(results, key=results.get)
print(f"trials={len(results)} best_lr={best:.3e} val_loss={results[best]:.5f}")
