import sys
import time

import torch
from torch import nn

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
torch.manual_seed(0)


class GradCAM:
    def __init__(self, model, layer):
        self.model = model
        self.activation = None
        layer.register_forward_hook(self.on_forward)

    def on_forward(self, module, inputs, output):
        self.activation = output

    def __call__(self, image):
        score = self.model(image).max()
        (gradient,) = torch.autograd.grad(score, self.activation)
        self.weighted = gradient.mean((2, 3), keepdim=True) * self.activation.detach()
        return self.weighted.sum(1).relu()[0]


def explain(model, image):
    cam = GradCAM(model, model[3])
    heatmap = cam(image)
    return (heatmap > heatmap.mean()).float().mean().item()


model = nn.Sequential(
    nn.Conv2d(3, 8, 3, padding=1),
    nn.ReLU(),
    nn.Conv2d(8, 24, 3, padding=1),
    nn.ReLU(),
    nn.AdaptiveAvgPool2d(1),
    nn.Flatten(),
    nn.Linear(24, 5),
).eval()
coverage = []
for _ in range(220 * scale):
    time.sleep(0.035)
    coverage.append(explain(model, torch.randn(1, 3, 96, 96)))
print(f"images={len(coverage)} coverage={sum(coverage) / len(coverage):.5f}")
