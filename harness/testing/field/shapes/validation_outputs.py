"""A brief Lightning job that keeps what each validation step returns."""

import sys

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Net(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 256))
        self.outputs = []

    def training_step(self, batch):
        loss = self.net(batch[0]).square().mean()
        self.log("loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch):
        self.outputs.append(self.net(batch[0]))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


def loader(batches):
    return DataLoader(TensorDataset(torch.randn(64 * batches, 32)), 64)


options = {"max_epochs": 12 * int(sys.argv[1]), "logger": False, "enable_checkpointing": False}
pl.Trainer(**options).fit(Net(), loader(60), loader(20))
