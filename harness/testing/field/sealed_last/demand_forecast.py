"""Train a recurrent forecaster on seasonal demand series."""

import sys

import torch
from torch import nn


class Forecaster(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.GRU(1, 96, batch_first=True)
        self.head = nn.Linear(96, 4)

    def forward(self, series):
        return self.head(self.rnn(series[..., None])[1][0])


class Meter:
    def __init__(self):
        self.value = 0.0

    def update(self, value):
        self.value = 0.9 * self.value + 0.1 * value


def batch(size):
    phase = 6.283 * torch.rand(size, 1)
    series = torch.sin(phase + torch.arange(20) * 0.9) + 0.1 * torch.randn(size, 20)
    return series[:, :16], series[:, 16:]


def main(scale):
    torch.manual_seed(0)
    model, meter = Forecaster(), Meter()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
    for step in range(1100 * scale):
        past, future = batch(64)
        loss = nn.functional.mse_loss(model(past), future)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if step % 5 == 0:
            meter.update(loss)
        if step % 100 == 0:
            print(f"step {step} loss {meter.value.item():.4f}")


if __name__ == "__main__":
    main(int(sys.argv[-1]))
