"""Evaluate a segmentation network on a stream of scenes and report the hardest ones."""

import sys

import torch
from torch import nn

CLASSES = 8


def block(inputs, outputs, stride):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.ReLU()
    )


def scenes(count):
    for _ in range(count):
        coarse = torch.rand(4, 3, 6, 6)
        images = nn.functional.interpolate(coarse, size=96, mode="bilinear")
        yield images, (images.mean(1) * CLASSES).long().clamp(max=CLASSES - 1)


@torch.inference_mode()
def main(scale):
    torch.manual_seed(0)
    model = nn.Sequential(
        block(3, 32, 2),
        block(32, 64, 2),
        block(64, 64, 1),
        nn.Conv2d(64, CLASSES, 1),
        nn.Upsample(scale_factor=4, mode="bilinear"),
    ).eval()
    confusion = torch.zeros(CLASSES * CLASSES, dtype=torch.long)
    review = []
    for index, (images, labels) in enumerate(scenes(1000 * scale)):
        logits = model(images)
        pairs = labels * CLASSES + logits.argmax(1)
        confusion += torch.bincount(pairs.flatten(), minlength=CLASSES * CLASSES)
        losses = nn.functional.cross_entropy(logits, labels, reduction="none").mean((1, 2))
        if torch.rand(()) < 0.07:
            worst = int(losses.argmax())
            review.append((losses[worst].item(), index, logits[worst, :, 48, 48]))
    matrix = confusion.view(CLASSES, CLASSES)
    union = matrix.sum(0) + matrix.sum(1) - matrix.diag()
    print(f"mIoU {(matrix.diag() / union.clamp(min=1)).mean():.3f}")
    for loss, index, centre in sorted(review, key=lambda row: -row[0])[:5]:
        print(f"batch {index} loss {loss:.3f} centre class {int(centre.argmax())}")


if __name__ == "__main__":
    main(int(sys.argv[-1]))
