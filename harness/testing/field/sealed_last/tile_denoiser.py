"""Train a denoiser with Lightning on rotated tiles of a large scene."""

import random
import sys
import tempfile

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import functional


class Tiles(Dataset):
    def __init__(self):
        self.scene = nn.functional.interpolate(torch.rand(1, 3, 64, 64), size=512, mode="bilinear")[
            0
        ]
        self.tiles = {}

    def __len__(self):
        return 256

    def tile(self, index, angle):
        if (index, angle) not in self.tiles:
            row, column = divmod(index, 16)
            crop = self.scene[:, row * 32 : row * 32 + 32, column * 32 : column * 32 + 32]
            self.tiles[index, angle] = functional.rotate(crop, angle)
        return self.tiles[index, angle]

    def __getitem__(self, index):
        clean = self.tile(index, random.uniform(-20, 20))
        return clean + 0.1 * torch.randn_like(clean), clean


class Denoiser(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(
            nn.Conv2d(3, 24, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(24, 24, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(24, 3, 1),
        )

    def training_step(self, batch, _):
        noisy, clean = batch
        loss = nn.functional.l1_loss(noisy - self.net(noisy), clean)
        self.log("loss", loss, on_epoch=True)
        return loss

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 1e-3)


def main(scale):
    pl.seed_everything(0)
    loader = DataLoader(
        Tiles(), batch_size=16, shuffle=True, num_workers=2, persistent_workers=True
    )
    with tempfile.TemporaryDirectory() as folder:
        trainer = pl.Trainer(
            accelerator="cpu",
            max_epochs=22 * scale,
            default_root_dir=folder,
            logger=False,
            enable_progress_bar=False,
        )
        trainer.fit(Denoiser(), loader)
        print(trainer.callback_metrics)


if __name__ == "__main__":
    main(int(sys.argv[-1]))
