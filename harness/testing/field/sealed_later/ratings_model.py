"""Train a neural collaborative filtering model on a stream of ratings."""

import sys

import torch
from torch import nn

USERS, ITEMS, WIDTH = 2000, 1500, 32


class Recommender(nn.Module):
    def __init__(self):
        super().__init__()
        self.users = nn.Embedding(USERS, WIDTH)
        self.items = nn.Embedding(ITEMS, WIDTH)
        self.head = nn.Sequential(
            nn.Linear(2 * WIDTH, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 1)
        )

    def forward(self, users, items):
        users, items = self.users(users), self.items(items)
        return self.head(torch.cat([users, items], 1)).squeeze(1) + (users * items).mean(1)


def main(scale):
    torch.manual_seed(0)
    tastes, traits = torch.randn(USERS, 4), torch.randn(ITEMS, 4)
    model = Recommender()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    smoothed = 0.0
    for step in range(1, 7000 * scale + 1):
        users, items = torch.randint(USERS, (256,)), torch.randint(ITEMS, (256,))
        ratings = 3 + torch.tanh((tastes[users] * traits[items]).sum(1)) + 0.3 * torch.randn(256)
        loss = nn.functional.mse_loss(model(users, items), ratings)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        smoothed = 0.98 * smoothed + 0.02 * loss
        if step % 500 == 0:
            print(f"step {step} loss {smoothed.item():.4f}")


if __name__ == "__main__":
    main(int(sys.argv[-1]))
