import sys
import time

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchmetrics.classification import BinaryAveragePrecision

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
pl.seed_everything(0, verbose=False)


class Tiles(Dataset):
    def __len__(self):
        return 40

    def __getitem__(self, index):
        time.sleep(0.008)
        image = torch.randn(3, 128, 128)
        return image, (image.sum(0, keepdim=True) + torch.randn(1, 128, 128) > 1).long()


class Segmenter(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Conv2d(3, 1, 3, padding=1)
        self.quality = BinaryAveragePrecision()

    def training_step(self, batch, batch_idx):
        images, masks = batch
        logits = self.net(images)
        score = self.quality(logits.detach().sigmoid(), masks)
        self.log("train_ap", score, on_step=False, on_epoch=True)
        return nn.functional.binary_cross_entropy_with_logits(logits, masks.float())

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=1e-2)


trainer = pl.Trainer(
    max_epochs=18 * scale,
    accelerator="cpu",
    logger=False,
    enable_checkpointing=False,
    enable_progress_bar=False,
    enable_model_summary=False,
)
trainer.fit(Segmenter(), DataLoader(Tiles(), batch_size=4))
print(f"train_ap={trainer.callback_metrics['train_ap'].item():.5f}")
