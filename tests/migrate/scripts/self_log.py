import argparse

import pytorch_lightning as pl
import torch
import toy
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from pytorch_lightning.utilities.seed import seed_everything
from torch.nn import functional as F


class Data(pl.LightningDataModule):
    def train_dataloader(self):
        return toy.loader(44, seed=0, shuffle=True)

    def val_dataloader(self):
        return toy.loader(20, seed=1)

    def test_dataloader(self):
        return toy.loader(12, seed=2)


class Shrink(pl.Callback):
    def on_train_batch_end(self, trainer, pl_module, outputs, batch, batch_idx, dataloader_idx=0):
        pl_module.net[0].bias.data.mul_(0.99)


class Classifier(pl.LightningModule):
    def __init__(self, lr, width=8):
        super().__init__()
        self.save_hyperparameters()
        self.net = toy.network(width)

    def training_step(self, batch, batch_idx):
        x, y = batch
        loss = F.cross_entropy(self.net(x), y)
        self.log("train_loss", loss, on_epoch=True)
        return loss

    def training_epoch_end(self, outputs):
        self.log("worst_loss", torch.stack([each["loss"] for each in outputs]).max())

    def validation_step(self, batch, batch_idx):
        x, y = batch
        scores = self.net(x)
        self.log("val_loss", F.cross_entropy(scores, y))
        return {"right": scores.argmax(1) == y}

    def validation_epoch_end(self, outputs):
        self.log("val_acc", torch.cat([each["right"] for each in outputs]).float().mean())

    def test_step(self, batch, batch_idx):
        x, y = batch
        self.log("test_loss", F.cross_entropy(self.net(x), y))

    def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_idx, optimizer_closure, **kwargs):
        for group in optimizer.param_groups:
            group["lr"] = self.hparams.lr * min(1.0, (self.global_step + 1) / 5)
        optimizer.step(closure=optimizer_closure)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.1)
parser = pl.Trainer.add_argparse_args(parser)
args = parser.parse_args()

seed_everything(3)
callbacks = [EarlyStopping("val_acc", patience=2), ModelCheckpoint(monitor="val_loss"), Shrink()]
trainer, data = pl.Trainer.from_argparse_args(args, callbacks=callbacks), Data()
trainer.fit(Classifier(args.lr), data)
trainer.test(datamodule=data)
