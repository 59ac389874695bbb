"""Train a multi-label tagger with Lightning and report precision per batch.
https://github.com/Lightning-AI/torchmetrics/issues/3294"""

import sys

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from torchmetrics.classification import MultilabelAveragePrecision

FIXED = "fixed" in sys.argv[1:]
STEPS = 450
TAGS = 48


class Tagger(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(64, 256), nn.GELU(), nn.Linear(256, TAGS))
        self.train_ap = MultilabelAveragePrecision(TAGS, average="micro")

    def training_step(self, batch, batch_idx):
        features, tags = batch
        logits = self.net(features)
        loss = nn.functional.binary_cross_entropy_with_logits(logits, tags.float())
        score = self.train_ap(logits.detach(), tags)
        self.log("ap", float(score))
        if FIXED:
            self.train_ap.reset()
        print(f"step {self.global_step}", flush=True)
        return loss

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=1e-3)


if __name__ == "__main__":
    x = torch.randn(16384, 64)
    y = (x @ torch.randn(64, TAGS) > 4).long()
    trainer = pl.Trainer(
        accelerator="cpu",
        max_steps=STEPS,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(Tagger(), DataLoader(TensorDataset(x, y), batch_size=512, shuffle=True))
