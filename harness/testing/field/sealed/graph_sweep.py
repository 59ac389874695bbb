"""Random-search the hyperparameters of a graph convolutional network."""

import random
import sys

import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
TRIALS = max(1, int(38 * SCALE))
NODES, CLASSES = 6000, 7

random.seed(0)
torch.manual_seed(0)
labels = torch.arange(NODES) % CLASSES
features = 0.2 * torch.randn(CLASSES, 128)[labels] + 2 * torch.randn(NODES, 128)
sources = torch.arange(NODES).repeat(5)
targets = (sources + CLASSES * torch.randint(40, sources.shape)) % NODES
adjacency = torch.sparse_coo_tensor(
    torch.stack([sources, targets]),
    torch.full(sources.shape, 0.2),
    (NODES, NODES),
    check_invariants=True,
).coalesce()


class GCN(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first, self.second = nn.Linear(128, width), nn.Linear(width, CLASSES)

    def forward(self, x):
        hidden = torch.sparse.mm(adjacency, self.first(x)).relu()
        return torch.sparse.mm(adjacency, self.second(hidden))


def trial(width, lr):
    model = GCN(width)
    optimizer = torch.optim.Adam(model.parameters(), lr=lr, weight_decay=5e-4)
    for _ in range(20):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(features)[:1000], labels[:1000]).backward()
        optimizer.step()
    with torch.no_grad():
        return (model(features).argmax(1) == labels)[1000:].float().mean().item()


results = []
for _ in range(TRIALS):
    settings = {"width": random.choice([32, 64, 128, 256]), "lr": 10 ** random.uniform(-3, -1.5)}
    results.append((trial(**settings), settings))
    print(results[-1])
print("best", max(results, key=lambda result: result[0]))
