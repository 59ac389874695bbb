"""Find the strongest spot in each microscope image and collect a patch around it.
https://github.com/opencv/opencv/issues/14882"""

import sys

import numpy as np
import torch

FIXED = "fixed" in sys.argv[1:]
STEPS = 370
SIZE = 384
HALF = 8

rng = np.random.default_rng(3)
spotter = torch.nn.Sequential(
    torch.nn.Conv2d(1, 8, 7, padding=3), torch.nn.ReLU(), torch.nn.Conv2d(8, 1, 7, padding=3)
).requires_grad_(False)


def cut_out(image, row, col):
    framed = np.pad(image, HALF, mode="reflect")
    patch = framed[row : row + 2 * HALF, col : col + 2 * HALF]
    return patch.copy() if FIXED else patch


def survey():
    gallery = {}
    for step in range(STEPS):
        image = rng.random((SIZE, SIZE), dtype=np.float32)
        heat = spotter(torch.from_numpy(image)[None, None])
        row, col = divmod(int(heat.argmax()), SIZE)
        gallery[f"well_{step:04d}"] = cut_out(image, row, col)
        print(f"step {step}", flush=True)
    return float(np.mean([patch.mean() for patch in gallery.values()]))


survey()
