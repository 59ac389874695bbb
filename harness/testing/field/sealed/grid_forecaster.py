"""Forecast the load of many power meters online with a compiled linear-mixing model."""

import math
import sys

import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
TICKS = max(1, int(8000 * SCALE))
METERS, WINDOW = 2048, 48


class Readings:
    def __init__(self):
        self.data = torch.zeros(2 * WINDOW, METERS)
        self.length = WINDOW

    def append(self, row):
        if self.length == len(self.data):
            larger = torch.empty(int(1.5 * self.length), METERS)
            larger[: self.length] = self.data
            self.data = larger
        self.data[self.length] = row
        self.length += 1

    def window(self):
        return self.data[self.length - WINDOW : self.length].T.contiguous()


torch.manual_seed(0)
net = nn.Sequential(nn.Linear(WINDOW, 64), nn.GELU(), nn.Linear(64, 1), nn.Flatten(0))
model = torch.compile(net, backend="aot_eager")
optimizer = torch.optim.Adam(net.parameters(), lr=1e-3)
phase, readings = torch.rand(METERS) * math.tau, Readings()
for tick in range(TICKS):
    actual = torch.sin(phase + tick * math.tau / 24) + 0.1 * torch.randn(METERS)
    loss = nn.functional.l1_loss(model(readings.window()), actual)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    readings.append(actual)
    if tick % 240 == 0:
        print(tick, loss.item())
