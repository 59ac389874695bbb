"""Fine-tune a leaf disease classifier: head first, then the whole network."""

import pytorch_lightning as pl
import timm
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Leaves(Dataset):
    def __len__(self):
        return 64

    def __getitem__(self, index):
        return torch.rand(3, 224, 224), index % 6


class Classifier(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.backbone = timm.create_model("mobilenetv2_050", pretrained=False, num_classes=0)
        self.backbone.requires_grad_(False)
        self.head = nn.Linear(self.backbone.num_features, 6)

    def on_train_epoch_start(self):
        if self.current_epoch == 1:
            self.backbone.requires_grad_(True)

    def training_step(self, batch, batch_idx):
        images, labels = batch
        features = self.backbone(images)
        logits = self.head(features)
        return nn.functional.cross_entropy(logits, labels, label_smoothing=0.1)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01, momentum=0.9)


if __name__ == "__main__":
    pl.seed_everything(0)
    trainer = pl.Trainer(
        max_epochs=2,
        limit_train_batches=1,
        accelerator="cpu",
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(Classifier(), DataLoader(Leaves(), batch_size=40))
