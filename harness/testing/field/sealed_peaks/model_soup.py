"""Train a regressor and average the weights of its last epochs."""

import tempfile
from pathlib import Path

import torch
from torch import nn


def build():
    layers = [nn.Linear(64, 1024), nn.GELU()]
    for _ in range(9):
        layers += [nn.Linear(1024, 1024), nn.GELU()]
    return nn.Sequential(*layers, nn.Linear(1024, 1))


def train(model, folder, epochs=8):
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    for epoch in range(epochs):
        for _ in range(2):
            x = torch.randn(16, 64)
            loss = nn.functional.mse_loss(model(x), x.sum(1, keepdim=True))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(state, folder / f"epoch{epoch:02d}.pt")
        print(f"epoch {epoch} loss {loss.item():.3f}")


def average(paths):
    checkpoints = [torch.load(path, map_location="cpu") for path in paths]
    merged = {}
    for key in checkpoints[0]["model"]:
        merged[key] = torch.stack([ckpt["model"][key] for ckpt in checkpoints]).mean(0)
    return merged


def main():
    torch.manual_seed(0)
    model = build()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train(model, folder)
        model.load_state_dict(average(sorted(folder.glob("epoch*.pt"))))
    with torch.no_grad():
        print("mean prediction", model(torch.randn(32, 64)).mean().item())


if __name__ == "__main__":
    main()
