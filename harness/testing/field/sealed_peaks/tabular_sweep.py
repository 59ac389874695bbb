"""Compare network widths on the churn table."""

import time

import torch
from torch import nn

device = torch.device("cuda")


def build(width, depth=8):
    layers = [nn.Linear(200, width), nn.ReLU()]
    for _ in range(depth):
        layers += [nn.Linear(width, width), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(width, 1))


def trial(width, features, targets):
    with device:
        model = build(width)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, amsgrad=True)
    for x, y in zip(features.split(128), targets.split(128)):
        loss = nn.functional.mse_loss(model(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        time.sleep(0.03)
    return loss.item()


def main():
    features = torch.randn(4096, 200).to(device)
    targets = torch.randn(4096, 1).to(device)
    results = {}
    for width in (512, 1024, 2048, 3840):
        results[width] = trial(width, features, targets)
        print(f"width {width}: loss {results[width]:.4f}")
    print("best width", min(results, key=results.get))


if __name__ == "__main__":
    main()
