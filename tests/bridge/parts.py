"""One small problem, written once in the old style and once for Lightning 2."""

import lightning.pytorch as L
import torch
from lightning.pytorch.loggers import Logger
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

from compat.legacy import LightningModule

QUIET = {"enable_progress_bar": False, "enable_model_summary": False}

RELEASES_1_X = ["1.1.8", "1.3.8", "1.5.10", "1.9.5"]


def loader(rows=12, seed=0):
    generator = torch.Generator().manual_seed(seed)
    x = torch.randn(rows, 4, generator=generator, dtype=torch.float64)
    return DataLoader(TensorDataset(x, x.sum(1, keepdim=True).sin()), batch_size=4)


class Rows(Logger):
    """A Lightning 2 logger that keeps each metric's (step, value) pairs."""

    name, version = "rows", 0

    def __init__(self):
        self.curves = {}

    def log_hyperparams(self, params):
        self.hparams = dict(params)

    def log_metrics(self, metrics, step=None):
        for name, value in metrics.items():
            self.curves.setdefault(name, []).append((step, value))

    def values(self, name):
        return [value for _, value in self.curves[name]]


class Problem:
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.net = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Tanh(), nn.Linear(6, 1)).double()

    def forward(self, x):
        return self.net(x)

    def loss(self, batch):
        return F.mse_loss(self(batch[0]), batch[1])

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1, momentum=0.5)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, gamma=0.7)]

    def train_dataloader(self):
        return loader()

    def val_dataloader(self):
        return loader(8, seed=1)

    test_dataloader = val_dataloader


class Old(Problem, LightningModule):
    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        return {"loss": loss, "log": {"train_loss": loss}, "progress_bar": {"root": loss.sqrt()}}

    def validation_step(self, batch, batch_idx):
        return {"loss": self.loss(batch)}

    def validation_epoch_end(self, outputs):
        mean = torch.stack([output["loss"] for output in outputs]).mean()
        return {"val_loss": mean, "log": {"val_loss": mean}}

    test_step = validation_step

    def test_epoch_end(self, outputs):
        return {"log": {"test_loss": torch.stack([output["loss"] for output in outputs]).mean()}}


class NewSteps(Problem):
    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))

    def test_step(self, batch, batch_idx):
        self.log("test_loss", self.loss(batch))


class New(NewSteps, L.LightningModule):
    pass


class HalfNew(NewSteps, LightningModule):
    pass


def stock_trainer(**options):
    defaults = {"max_epochs": 4, "accelerator": "cpu", "logger": False, "log_every_n_steps": 1}
    saves = any(isinstance(each, L.callbacks.ModelCheckpoint) for each in options.get("callbacks", ()))
    return L.Trainer(**QUIET | defaults | {"enable_checkpointing": saves} | options)


def old_trainer(pl, **options):
    defaults = {"max_epochs": 4, "logger": False, "log_every_n_steps": 1, "early_stop_callback": False}
    saves = any(isinstance(each, L.callbacks.ModelCheckpoint) for each in options.get("callbacks", ()))
    return pl.Trainer(**QUIET | defaults | {"enable_checkpointing": saves} | options)


def fitted(trainer, module, **options):
    trainer.fit(module, **options)
    return module


def assert_same_weights(one, other):
    torch.testing.assert_close(one.state_dict(), other.state_dict(), rtol=1e-9, atol=1e-12)
