"""Train a recommender, then score the whole catalogue for every user and save the results."""

import sys
import tempfile
from pathlib import Path

import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
USERS, ITEMS = 8000, 10000


class TwoTowers(nn.Module):
    def __init__(self):
        super().__init__()
        self.user = nn.Sequential(nn.Embedding(USERS, 64), nn.Linear(64, 256))
        self.item = nn.Sequential(nn.Embedding(ITEMS, 64), nn.Linear(64, 256))

    def forward(self, users, items):
        return self.user(users) @ self.item(items).T / 16


def clicked_items(users):
    return (users * 7 + torch.randint(0, 5, users.shape)) % ITEMS


torch.manual_seed(0)
model = TwoTowers()
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)

for step in range(max(1, round(750 * SCALE))):
    users = torch.randint(USERS, (512,))
    loss = nn.functional.cross_entropy(model(users, clicked_items(users)), torch.arange(512))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 50 == 0:
        print(f"step {step}: loss {loss.item():.3f}")

print("final evaluation")
model.eval()
users = torch.arange(USERS)
with torch.no_grad():
    scores = torch.cat([model(batch, torch.arange(ITEMS)) for batch in users.split(250)])
top = scores.topk(100).indices
print(f"recall@100: {(top == clicked_items(users)[:, None]).any(1).float().mean():.3f}")

with tempfile.TemporaryDirectory() as folder:
    results = {"model": model.state_dict(), "top": top, "scores": scores.half()}
    torch.save(results, Path(folder) / "final.pt")
