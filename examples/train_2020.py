"""A training script as people wrote them for PyTorch Lightning 0.9.0. It runs unchanged:

lightning-compat run --release 0.9.0 examples/train_2020.py
"""

from argparse import ArgumentParser

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset


def rings(rows):
    """Noisy points on three rings, labelled by their ring."""
    labels, angles = torch.randint(3, (rows,)), 6.2832 * torch.rand(rows)
    points = torch.stack([angles.cos(), angles.sin()], dim=1) * (labels[:, None] + 1)
    return TensorDataset(points + 0.2 * torch.randn(rows, 2), labels)


class Classifier(pl.LightningModule):
    def __init__(self, hparams):
        super().__init__()
        self.hparams = hparams
        self.net = nn.Sequential(nn.Linear(2, self.hparams.width), nn.ReLU(), nn.Linear(self.hparams.width, 3))

    def forward(self, x):
        return self.net(x)

    def score(self, batch):
        x, y = batch
        logits = self(x)
        return F.cross_entropy(logits, y), (logits.argmax(dim=1) == y).float().mean()

    def training_step(self, batch, batch_idx):
        loss, acc = self.score(batch)
        return {"loss": loss, "log": {"train_loss": loss}, "progress_bar": {"acc": acc}}

    def validation_step(self, batch, batch_idx):
        loss, acc = self.score(batch)
        return {"val_loss": loss, "val_acc": acc}

    def validation_epoch_end(self, outputs):
        means = {name: torch.stack([output[name] for output in outputs]).mean() for name in outputs[0]}
        return {"val_loss": means["val_loss"], "log": means, "progress_bar": means}

    def test_step(self, batch, batch_idx):
        return {"test_acc": self.score(batch)[1]}

    def test_epoch_end(self, outputs):
        return {"log": {"test_acc": torch.stack([output["test_acc"] for output in outputs]).mean()}}

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=self.hparams.lr)

    def train_dataloader(self):
        return DataLoader(rings(1024), batch_size=self.hparams.batch_size, shuffle=True)

    def val_dataloader(self):
        return DataLoader(rings(256), batch_size=self.hparams.batch_size)

    def test_dataloader(self):
        return DataLoader(rings(256), batch_size=self.hparams.batch_size)


def main():
    parser = ArgumentParser()
    parser.add_argument("--width", type=int, default=32)
    parser.add_argument("--lr", type=float, default=0.02)
    parser.add_argument("--batch_size", type=int, default=32)
    parser.add_argument("--epochs", type=int, default=5)
    hparams = parser.parse_args()

    pl.seed_everything(2020)
    checkpoint = ModelCheckpoint(monitor="val_loss")
    trainer = pl.Trainer(max_epochs=hparams.epochs, checkpoint_callback=checkpoint, row_log_interval=8)
    trainer.fit(Classifier(hparams))
    trainer.test()
    print(f"Best val_loss {float(checkpoint.best_model_score):.4f}, saved in {checkpoint.best_model_path}")


if __name__ == "__main__":
    main()
