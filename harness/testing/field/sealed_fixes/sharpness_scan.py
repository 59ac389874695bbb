import copy
import sys
import time

import torch
from torch import nn

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
torch.manual_seed(0)


def top_eigenvalue(model, x, y):
    probe = copy.deepcopy(model).eval()
    params = list(probe.parameters())
    loss = nn.functional.cross_entropy(probe(x), y)
    loss.backward(create_graph=True)
    grads = [p.grad for p in params]
    vector = [torch.randn_like(p) for p in params]
    for _ in range(3):
        norm = torch.sqrt(sum(v.pow(2).sum() for v in vector))
        vector = [v / norm for v in vector]
        product = torch.autograd.grad(grads, params, vector, retain_graph=True)
        value = sum((h * v).sum() for h, v in zip(product, vector)).item()
        vector = product
    return value


model = nn.Sequential(nn.Linear(128, 512), nn.Tanh(), nn.Linear(512, 10))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
curve = []
for _ in range(150 * scale):
    time.sleep(0.05)
    x = torch.randn(128, 128)
    y = x[:, :10].argmax(1)
    nn.functional.cross_entropy(model(x), y).backward()
    optimizer.step()
    optimizer.zero_grad()
    curve.append(top_eigenvalue(model, x, y))
print(f"points={len(curve)} sharpness={sum(curve) / len(curve):.4f}")
