"""Measure how far a vision transformer's features move under image noise."""

import sys

import timm
import torch


@torch.no_grad()
def main(scale):
    torch.manual_seed(0)
    model = timm.create_model("vit_tiny_patch16_224", pretrained=False, img_size=96, depth=4).eval()
    probes, drift = [], []
    for step in range(230 * scale):
        images = torch.nn.functional.interpolate(torch.rand(8, 3, 12, 12), size=96, mode="bilinear")
        clean = model.forward_features(images)
        noisy = model.forward_features(images + 0.05 * (1 + step % 5) * torch.randn_like(images))
        drift.append(1 - torch.cosine_similarity(clean[:, 0], noisy[:, 0]).mean().item())
        probes.append(clean[0, 0, :2])
    print("drift", sum(drift) / len(drift), "spread", torch.stack(probes).std(0))


if __name__ == "__main__":
    main(int(sys.argv[-1]))
