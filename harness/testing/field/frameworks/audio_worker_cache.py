"""Train a keyword spotter on spectrograms of augmented audio, made by a persistent worker."""

import random
import sys

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1


class Keywords(Dataset):
    def __init__(self):
        self.window = torch.hann_window(254)
        self.cache = {}

    def __len__(self):
        return 128

    def spectrogram(self, index, speed):
        t = torch.arange(8000) / 8000
        wave = torch.sin(6.283 * (300 + 400 * (index % 6)) * speed * t) + 0.3 * torch.randn(8000)
        return torch.stft(wave, 254, 126, window=self.window, return_complex=True).abs().log1p()

    def __getitem__(self, index):
        key = (index, random.uniform(0.9, 1.1))
        if key not in self.cache:
            self.cache[key] = self.spectrogram(*key)
        return self.cache[key][None], index % 6


def main():
    torch.manual_seed(0)
    loader = DataLoader(Keywords(), 16, shuffle=True, num_workers=1, persistent_workers=True)
    model = nn.Sequential(
        nn.Conv2d(1, 32, 5, 2, 2),
        nn.ReLU(),
        nn.Conv2d(32, 64, 3, 1, 1),
        nn.ReLU(),
        nn.Conv2d(64, 64, 3, 2, 1),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d((16, 1)),
        nn.Flatten(),
        nn.Linear(64 * 16, 6),
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    for epoch in range(max(1, round(14 * SCALE))):
        for spectrograms, labels in loader:
            loss = nn.functional.cross_entropy(model(spectrograms), labels, label_smoothing=0.1)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
