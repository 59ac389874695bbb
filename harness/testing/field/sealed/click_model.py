"""Train a click-through model on a stream of impressions and track its quality."""

import sys

import torch
from torch import nn
from torchmetrics.classification import BinaryAccuracy, BinaryAUROC

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
STEPS = max(1, int(4000 * SCALE))
FIELDS, VALUES, BATCH = 8, 500, 2048

torch.manual_seed(0)
effects = 0.5 * torch.randn(FIELDS * VALUES)
model = nn.Sequential(
    nn.Embedding(FIELDS * VALUES, 8),
    nn.Flatten(),
    nn.Linear(FIELDS * 8, 64),
    nn.ReLU(),
    nn.Linear(64, 1),
    nn.Flatten(0),
)
optimizer = torch.optim.Adagrad(model.parameters(), lr=0.05)
auroc, accuracy = BinaryAUROC(), BinaryAccuracy()

for step in range(STEPS):
    ids = torch.randint(VALUES, (BATCH, FIELDS)) + torch.arange(FIELDS) * VALUES
    clicks = torch.bernoulli(torch.sigmoid(effects[ids].sum(1) - 1)).long()
    logits = model(ids)
    loss = nn.functional.binary_cross_entropy_with_logits(logits, clicks.float())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    scores = logits.detach().sigmoid()
    auroc.update(scores, clicks)
    accuracy.update(scores, clicks)
    if step % 100 == 0:
        print(f"{step}: loss {loss.item():.4f}, accuracy {accuracy.compute():.3f}")
        accuracy.reset()
print(f"auroc {auroc.compute():.3f}")
