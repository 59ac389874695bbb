"""Score parts from the inspection line by the distance of their patches to good examples."""

import time

import torch
from torch import nn

device = torch.device("cuda")
PATCH = 16


class Detector(nn.Module):
    def __init__(self, dim=128):
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(PATCH * PATCH, 512), nn.ReLU(), nn.Linear(512, dim))
        self.references = {}

    def describe(self, images):
        patches = images.unfold(1, PATCH, PATCH).unfold(2, PATCH, PATCH)
        return self.embed(patches.reshape(-1, PATCH * PATCH))

    def fit(self, product, images):
        self.references[product] = self.describe(images)

    def score(self, product, image):
        queries = self.describe(image[None])
        reference = self.references[product]
        delta = queries[:, None, :] - reference[None, :, :]
        distances = delta.square_().sum(-1)
        return distances.amin(1).amax().item()


@torch.no_grad()
def main():
    detector = Detector().to(device).eval()
    products = {"washer": (128, 16), "bolt": (160, 24), "gasket": (192, 20), "panel": (448, 24)}
    for product, (size, examples) in products.items():
        detector.fit(product, torch.rand(examples, size, size).to(device))
        scores = []
        for _ in range(40):
            image = torch.rand(size, size).to(device)
            scores.append(detector.score(product, image))
            time.sleep(0.025)
        print(f"{product}: worst score {max(scores):.3f}")


if __name__ == "__main__":
    main()
