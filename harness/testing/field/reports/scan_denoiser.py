"""Train a document denoiser on pages dirtied by a chain of PIL effects.
https://github.com/sparkfish/augraphy/issues/416"""

import random
import sys

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter
from torch import nn

FIXED = "fixed" in sys.argv[1:]
STEPS = 360


def smudge(page):
    return page.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 2)))


def skew(page):
    return page.rotate(random.uniform(-2, 2), fillcolor=255)


class EffectChain:
    def __init__(self, *effects):
        self.effects = effects
        self.stages = []  # lets a notebook show what each effect did

    def __call__(self, page):
        if FIXED:
            self.stages.clear()
        for effect in self.effects:
            page = effect(page)
            self.stages.append((effect.__name__, page))
        return page


def render_page():
    page = Image.new("L", (256, 256), 255)
    pen = ImageDraw.Draw(page)
    for top in range(12, 244, 12):
        pen.line((10, top, random.randint(90, 245), top), fill=0, width=3)
    return page


def to_tensor(page):
    return torch.from_numpy(np.array(page, dtype=np.float32))[None, None] / 255


def train():
    dirty = EffectChain(smudge, skew)
    net = nn.Sequential(nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.Conv2d(8, 1, 3, padding=1))
    opt = torch.optim.SGD(net.parameters(), lr=0.01)
    for step in range(STEPS):
        clean = render_page()
        loss = nn.functional.mse_loss(net(to_tensor(dirty(clean))), to_tensor(clean))
        opt.zero_grad()
        loss.backward()
        opt.step()
        print(f"step {step}", flush=True)


train()
