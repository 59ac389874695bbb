"""Run a random hyper-parameter search that builds and trains a new MLP for each trial."""

import copy
import random
import sys

import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1


def run_trial(width, depth, dropout, lr):
    layers = []
    for inputs in [64] + [width] * (depth - 1):
        layers += [nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(dropout)]
    model = nn.Sequential(*layers, nn.Linear(width, 8))
    optimizer = torch.optim.AdamW(model.parameters(), lr=lr)
    for rows in torch.randperm(5120).split(128):
        loss = nn.functional.cross_entropy(model(features[rows]), labels[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    model.eval()
    with torch.no_grad():
        return (model(features[5120:]).argmax(1) == labels[5120:]).float().mean().item(), model


random.seed(0)
torch.manual_seed(0)
features = torch.randn(6144, 64)
labels = (features @ torch.randn(64, 8)).argmax(1)
scores, best_weights = [], None

for trial in range(max(1, round(42 * SCALE))):
    config = {
        "width": random.choice([128, 256, 512, 768]),
        "depth": random.randint(2, 4),
        "dropout": random.choice([0.0, 0.1, 0.3]),
        "lr": 10 ** random.uniform(-4, -2),
    }
    accuracy, model = run_trial(**config)
    if accuracy > max(scores, default=-1):
        best_weights = copy.deepcopy(model.state_dict())
    scores.append(accuracy)
    print(f"trial {trial}: {accuracy:.3f} with {config}")

print(f"best: {max(scores):.3f}, {sum(w.numel() for w in best_weights.values())} parameters")
