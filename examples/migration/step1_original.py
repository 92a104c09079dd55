"""The project as it was written for PyTorch Lightning 0.7.6."""

from argparse import Namespace

import pytorch_lightning as pl
import rings
import torch
from pytorch_lightning.callbacks import ModelCheckpoint


class Classifier(pl.LightningModule):
    def __init__(self, hparams):
        super().__init__()
        self.hparams = hparams
        self.net = rings.network(self.hparams.width)

    def forward(self, points):
        return self.net(points)

    def training_step(self, batch, batch_idx):
        loss, acc = rings.loss_and_accuracy(self, batch)
        return {"loss": loss, "log": {"train_loss": loss}, "progress_bar": {"acc": acc}}

    def validation_step(self, batch, batch_idx):
        loss, acc = rings.loss_and_accuracy(self, batch)
        return {"val_loss": loss, "val_acc": acc}

    def validation_epoch_end(self, outputs):
        means = {name: torch.stack([output[name] for output in outputs]).mean() for name in outputs[0]}
        return {"val_loss": means["val_loss"], "log": means}

    def test_step(self, batch, batch_idx):
        return {"test_acc": rings.loss_and_accuracy(self, batch)[1]}

    def test_epoch_end(self, outputs):
        return {"log": {"test_acc": torch.stack([output["test_acc"] for output in outputs]).mean()}}

    def configure_optimizers(self):
        return rings.optimizers(self, self.hparams.lr)

    def train_dataloader(self):
        return rings.loader(320, shuffle=True)

    def val_dataloader(self):
        return rings.loader(100)

    def test_dataloader(self):
        return rings.loader(100)


if __name__ == "__main__":
    pl.seed_everything(2020)
    trainer = pl.Trainer(max_epochs=4, checkpoint_callback=ModelCheckpoint(monitor="val_loss"), row_log_interval=5)
    trainer.fit(Classifier(Namespace(width=32, lr=0.05)))
    trainer.test()
