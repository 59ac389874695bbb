"""Turn audio clips into normalised spectrogram shards."""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch


def clips(count):
    for _ in range(count):
        time = torch.arange(random.randint(32000, 128000)) / 16000
        tones = torch.sin(6.283 * (100 + 900 * torch.rand(6, 1)) * time).mean(0)
        yield tones + 0.05 * torch.randn_like(tones)


def publish(features, path):
    frames = np.concatenate(features)
    frames -= frames.mean(0)
    np.save(path, frames.astype(np.float16))
    size = path.stat().st_size
    path.unlink()
    return size


def main(scale):
    random.seed(0)
    window, bank = torch.hann_window(512), torch.rand(128, 257) ** 8
    features, sizes = [], []
    with tempfile.TemporaryDirectory() as folder:
        for wave in clips(2000 * scale):
            power = torch.stft(wave, 512, 160, window=window, return_complex=True).abs() ** 2
            features.append((bank @ power).log1p().T.numpy())
            if len(features) == 300:
                sizes.append(publish(features, Path(folder) / f"{len(sizes)}.npy"))
                features = []
        if features:
            sizes.append(publish(features, Path(folder) / f"{len(sizes)}.npy"))
    print(len(sizes), "shards,", sum(sizes), "bytes")


if __name__ == "__main__":
    main(int(sys.argv[-1]))
