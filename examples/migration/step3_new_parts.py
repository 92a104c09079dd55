"""The old Trainer gets Lightning 2's argument names, checkpoint callback, logger and data module."""

from argparse import Namespace

import pytorch_lightning as pl
import rings
import torch
from lightning.pytorch import LightningDataModule
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger


class Classifier(pl.LightningModule):
    def __init__(self, hparams):
        super().__init__()
        self.hparams = hparams
        self.net = rings.network(self.hparams.width)

    def forward(self, points):
        return self.net(points)

    def training_step(self, batch, batch_idx):
        loss, acc = rings.loss_and_accuracy(self, batch)
        self.log("train_loss", loss)
        self.log("acc", acc, prog_bar=True, logger=False)
        return loss

    def validation_step(self, batch, batch_idx):
        loss, acc = rings.loss_and_accuracy(self, batch)
        # The old code gave each batch one vote. Without batch_size=1, the short last batch would count for less.
        self.log_dict({"val_loss": loss, "val_acc": acc}, batch_size=1)

    def test_step(self, batch, batch_idx):
        return {"test_acc": rings.loss_and_accuracy(self, batch)[1]}

    def test_epoch_end(self, outputs):
        return {"log": {"test_acc": torch.stack([output["test_acc"] for output in outputs]).mean()}}

    def configure_optimizers(self):
        return rings.optimizers(self, self.hparams.lr)


class Rings(LightningDataModule):
    def train_dataloader(self):
        return rings.loader(320, shuffle=True)

    def val_dataloader(self):
        return rings.loader(100)

    def test_dataloader(self):
        return rings.loader(100)


if __name__ == "__main__":
    pl.seed_everything(2020)
    model, data = Classifier(Namespace(width=32, lr=0.05)), Rings()
    trainer = pl.Trainer(
        max_epochs=4,
        accelerator="cpu",
        callbacks=[ModelCheckpoint(monitor="val_loss")],
        logger=CSVLogger("."),
        log_every_n_steps=5,
    )
    trainer.fit(model, datamodule=data)
    trainer.test(model, datamodule=data)  # the last weights, which is what a bare test() meant in 0.7
