"""Classify heart rhythms with Lightning, keeping the best checkpoint."""

import sys
import tempfile

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from torchmetrics.classification import MulticlassAUROC

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
EPOCHS = max(1, int(25 * SCALE))


class RhythmNet(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(
            nn.Conv1d(1, 24, 9, 2),
            nn.BatchNorm1d(24),
            nn.ReLU(),
            nn.Conv1d(24, 48, 9, 2),
            nn.BatchNorm1d(48),
            nn.ReLU(),
            nn.AdaptiveAvgPool1d(1),
            nn.Flatten(),
            nn.Linear(48, 4),
        )
        self.auroc = MulticlassAUROC(4)

    def training_step(self, batch, batch_idx):
        loss = nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        self.log("train_loss", loss, on_epoch=True)
        return loss

    def validation_step(self, batch, batch_idx):
        self.auroc.update(self.net(batch[0]), batch[1])
        self.log("val_auroc", self.auroc)

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=2e-3)


def recordings(count):
    labels = torch.randint(4, (count,))
    beats = torch.sin(torch.linspace(0, 40, 1000) * (1 + 0.3 * labels[:, None])) ** 7
    return TensorDataset((beats + torch.randn(count, 1000))[:, None], labels)


pl.seed_everything(0)
with tempfile.TemporaryDirectory() as folder:
    best = pl.callbacks.ModelCheckpoint(folder, monitor="val_auroc", mode="max", save_last=True)
    trainer = pl.Trainer(
        max_epochs=EPOCHS,
        accelerator="cpu",
        callbacks=[best],
        logger=pl.loggers.CSVLogger(folder),
        enable_progress_bar=False,
    )
    trainer.fit(
        RhythmNet(),
        DataLoader(recordings(1024), batch_size=32, shuffle=True),
        DataLoader(recordings(512), batch_size=128),
    )
    print(best.best_model_score)
