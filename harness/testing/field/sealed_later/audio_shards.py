"""Turn a stream of audio clips into normalised spectrogram shards."""

import shutil
import sys
import tempfile
from pathlib import Path

import torch

RATE = 16000


def clips(count):
    for _ in range(count):
        samples = int(torch.randint(2 * RATE, 9 * RATE, ()))
        pitch = 100 + 600 * torch.rand(())
        tone = torch.sin(torch.arange(samples) * (2 * torch.pi * pitch / RATE))
        yield tone + 0.1 * torch.randn(samples)


class ShardWriter:
    def __init__(self, root, frames_per_shard):
        self.root = root
        self.frames_per_shard = frames_per_shard
        self.pending = []
        self.frames = 0
        self.manifest = []

    def add(self, features):
        self.pending.append(features)
        self.frames += len(features)
        if self.frames >= self.frames_per_shard:
            self.flush()

    def flush(self):
        if not self.pending:
            return
        shard = torch.cat(self.pending)
        shard.sub_(shard.mean(0)).div_(shard.std(0) + 1e-5)
        staged = self.root / "staged.pt"
        torch.save({"features": shard.half(), "lengths": [len(x) for x in self.pending]}, staged)
        shutil.move(staged, self.root / f"slot{len(self.manifest) % 2}.pt")
        self.manifest.append((len(self.pending), self.frames))
        self.pending, self.frames = [], 0


def main(scale, root):
    torch.manual_seed(0)
    window = torch.hann_window(512)
    centres = torch.logspace(0.3, 2.4, 96)
    filters = torch.exp(-(((torch.arange(257)[:, None] - centres) / (0.1 * centres + 1)) ** 2))
    filters[filters < 1e-4] = 0
    writer = ShardWriter(root, 170_000)
    for clip in clips(3800 * scale):
        power = torch.stft(clip, 512, 160, window=window, return_complex=True).abs() ** 2
        writer.add(torch.log(power.T @ filters + 1e-6))
    writer.flush()
    print(len(writer.manifest), "shards,", sum(n for _, n in writer.manifest), "frames")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(int(sys.argv[-1]), Path(directory))
