"""Learn from a data stream with one classifier per depth, weighted by recent loss.
https://github.com/alison-carrera/onn/pull/4"""

import contextlib
import sys

import torch
import torch.nn.functional as F
from torch import nn

FIXED = "fixed" in sys.argv[1:]
STEPS = 300
WIDTH = 384


class HedgeNet(nn.Module):
    def __init__(self, depth=4):
        super().__init__()
        self.blocks = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(depth))
        self.heads = nn.ModuleList(nn.Linear(WIDTH, 2) for _ in range(depth))
        self.trust = torch.full((depth,), 1 / depth)

    def losses(self, x, y):
        per_head = []
        for block, head in zip(self.blocks, self.heads, strict=True):
            x = torch.relu(block(x))
            per_head.append(F.cross_entropy(head(x), y))
        return torch.stack(per_head)

    def reweigh(self, x, y):
        with torch.no_grad() if FIXED else contextlib.nullcontext():
            scores = (self.trust * 0.99 ** self.losses(x, y)).clamp(min=0.02)
            self.trust = scores / scores.sum()


def stream(rows):
    x = torch.randn(rows, WIDTH)
    return x, (x[:, 0] > x[:, 1]).long()


if __name__ == "__main__":
    net = HedgeNet()
    opt = torch.optim.SGD(net.parameters(), lr=0.05)
    for step in range(STEPS):
        for _ in range(4):
            opt.zero_grad(set_to_none=False)
            (net.losses(*stream(64)) * net.trust.detach()).sum().backward()
            opt.step()
        net.reweigh(*stream(64))
        print(f"step {step}", flush=True)
