"""Train a convolutional autoencoder on surface textures with Lightning."""

import sys

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
EPOCHS = max(1, int(24 * SCALE))


class Autoencoder(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(
            nn.Conv2d(3, 16, 4, 2, 1),
            nn.ReLU(),
            nn.Conv2d(16, 32, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose2d(32, 16, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose2d(16, 3, 4, 2, 1),
        )
        self.error_maps = []

    def training_step(self, batch, batch_idx):
        return nn.functional.mse_loss(self.net(batch), batch)

    def validation_step(self, batch, batch_idx):
        self.error_maps.append((self.net(batch) - batch).abs())

    def on_validation_epoch_end(self):
        latest = self.error_maps[-self.trainer.num_val_batches[0] :]
        self.log("worst_error", torch.stack([m.max() for m in latest]).mean())

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=1e-3)


def textures(count):
    return nn.functional.interpolate(torch.rand(count, 3, 8, 8), size=64, mode="bilinear")


pl.seed_everything(0)
trainer = pl.Trainer(
    max_epochs=EPOCHS,
    accelerator="cpu",
    logger=False,
    num_sanity_val_steps=0,
    enable_checkpointing=False,
    enable_progress_bar=False,
)
trainer.fit(
    Autoencoder(),
    DataLoader(textures(640), batch_size=16, shuffle=True),
    DataLoader(textures(160), batch_size=16),
)
print(trainer.callback_metrics)
