"""Fit a small image classifier in Lightning with validation, torchmetrics and checkpoints."""

import sys
import tempfile

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from torchmetrics.classification import MulticlassAccuracy, MulticlassAUROC

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1


class Classifier(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(
            nn.Conv2d(3, 32, 3, padding=1),
            nn.BatchNorm2d(32),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(32, 64, 3, padding=1),
            nn.BatchNorm2d(64),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Linear(64 * 8 * 8, 10),
        )
        self.accuracy = MulticlassAccuracy(10)
        self.auroc = MulticlassAUROC(10)

    def on_train_epoch_start(self):
        print(f"epoch {self.current_epoch}")

    def training_step(self, batch, _):
        loss = nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        self.log("train_loss", loss, on_epoch=True)
        return loss

    def validation_step(self, batch, _):
        logits = self.net(batch[0])
        self.accuracy.update(logits, batch[1])
        self.auroc.update(logits, batch[1])
        self.log_dict({"val_accuracy": self.accuracy, "val_auroc": self.auroc})

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=1e-3)


def loader(size, shuffle):
    labels = torch.arange(size) % 10
    images = torch.randn(size, 3, 32, 32) + labels.view(-1, 1, 1, 1) / 10
    return DataLoader(TensorDataset(images, labels), batch_size=32, shuffle=shuffle)


pl.seed_everything(0)
with tempfile.TemporaryDirectory() as folder:
    trainer = pl.Trainer(
        max_epochs=max(1, round(11 * SCALE)),
        accelerator="cpu",
        logger=CSVLogger(folder),
        callbacks=[ModelCheckpoint(folder, monitor="val_accuracy", mode="max", save_top_k=2)],
        log_every_n_steps=10,
        enable_progress_bar=False,
    )
    trainer.fit(Classifier(), loader(960, True), loader(256, False))
