"""Tag a stream of photos with a pretrained timm ResNet and flag near duplicates."""

import functools
import sys
from collections import Counter

import numpy as np
import timm
import torch
from PIL import Image

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
PHOTOS = max(1, int(370 * SCALE))

model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
transform = timm.data.create_transform(input_size=160)
rng = np.random.default_rng(0)


class Photo:
    def __init__(self):
        size = (int(rng.integers(320, 640)), int(rng.integers(240, 480)))
        self.image = Image.fromarray(rng.integers(0, 256, (9, 12, 3), dtype=np.uint8)).resize(size)

    @functools.cache
    def features(self):
        with torch.no_grad():
            maps = model.forward_features(transform(self.image)[None])
            return model.forward_head(maps, pre_logits=True)

    def tag(self):
        with torch.no_grad():
            return model.get_classifier()(self.features()).argmax().item()


tags, duplicates, previous = Counter(), 0, None
for _ in range(PHOTOS):
    photo = Photo()
    tags[photo.tag()] += 1
    if previous is not None:
        duplicates += torch.cosine_similarity(photo.features(), previous.features()).item() > 0.95
    previous = photo
print(tags.most_common(5), duplicates)
