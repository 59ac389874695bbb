import sys
import time

import torch

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
torch.manual_seed(0)


class Kernel:
    def __init__(self, width):
        self.width = width
        self.weights = None
        self.error = None

    def build(self):
        if self.width > 16:
            raise NotImplementedError(f"no fused kernel for width {self.width}")
        self.weights = torch.full((1, 1, self.width), 1 / self.width)

    def __call__(self, signal):
        if self.weights is None and self.error is None:
            try:
                self.build()
            except NotImplementedError as exc:
                self.error = exc
        if self.error is not None:
            raise self.error
        return torch.conv1d(signal, self.weights, stride=self.width)


KERNELS = {width: Kernel(width) for width in (8, 16, 32, 64)}


def noise_floor(clip, width):
    power = clip.pow(2)
    try:
        envelope = KERNELS[width](power)
    except NotImplementedError:
        envelope = torch.avg_pool1d(power, width)
    return envelope.median().item()


total = 0.0
count = 400 * scale
for index in range(count):
    time.sleep(0.02)
    clip = torch.randn(1, 1, 96_000)
    total += noise_floor(clip, 8 << (index % 4))
print(f"clips={count} floor={total / count:.6f}")
