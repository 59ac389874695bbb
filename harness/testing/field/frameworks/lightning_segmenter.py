"""Fit a small segmentation network in Lightning and report the Dice score after each epoch."""

import sys

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1


class Segmenter(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(
            nn.Conv2d(1, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 1, 1),
        )
        self.validation_outputs = []

    def training_step(self, batch, _):
        return nn.functional.binary_cross_entropy_with_logits(self.net(batch[0]), batch[1])

    def validation_step(self, batch, _):
        probabilities, masks = self.net(batch[0]).sigmoid(), batch[1]
        dice = 2 * (probabilities * masks).sum() / (probabilities + masks).sum()
        self.validation_outputs.append({"dice": dice, "pred": probabilities, "mask": masks})

    def on_validation_epoch_end(self):
        latest = self.validation_outputs[-self.trainer.num_val_batches[0] :]
        dice = torch.stack([output["dice"] for output in latest]).mean()
        self.log("val_dice", dice)
        print(f"epoch {self.current_epoch}: dice {dice:.3f}")

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=3e-3)


def loader(size, shuffle):
    masks = (nn.functional.interpolate(torch.randn(size, 1, 8, 8), size=64) > 0.5).float()
    return DataLoader(TensorDataset(masks + torch.randn_like(masks), masks), 16, shuffle=shuffle)


pl.seed_everything(0)
trainer = pl.Trainer(
    max_epochs=max(1, round(8 * SCALE)),
    accelerator="cpu",
    logger=False,
    num_sanity_val_steps=0,
    enable_checkpointing=False,
    enable_progress_bar=False,
)
trainer.fit(Segmenter(), loader(1024, True), loader(256, False))
