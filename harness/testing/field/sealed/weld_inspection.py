"""Score weld photos by the distance of their DINOv2 patches to recently seen patches."""

import sys

import torch
from transformers import AutoModel

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
PHOTOS = max(1, int(195 * SCALE))
BANK_PHOTOS, SIDE = 40, 140
PATCHES = (SIDE // 14) ** 2

torch.manual_seed(0)
model = AutoModel.from_pretrained("facebook/dinov2-small").eval()
bank = torch.empty(BANK_PHOTOS, PATCHES, model.config.hidden_size)
scores = []

with torch.inference_mode():
    for number in range(PHOTOS):
        photo = torch.nn.functional.interpolate(torch.randn(1, 3, 7, 7), SIDE, mode="bicubic")
        patches = model(pixel_values=photo).last_hidden_state[0, 1:]
        if number:
            reference = bank[: min(number, BANK_PHOTOS)].flatten(0, 1)
            scores.append(torch.cdist(patches, reference).min(1).values.max().item())
        bank[number % BANK_PHOTOS] = patches
        if number % 20 == 19:
            print(number, max(scores[-20:]))
