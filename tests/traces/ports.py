"""Two old-style programs, and their right ports to Lightning 2. Tests derive wrong ports from those."""

import lightning.pytorch as modern
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import nn
from torch.nn.functional import mse_loss, softplus
from torch.utils.data import DataLoader, TensorDataset

import compat
from compat.traces import recording

EPOCHS, BATCHES = 3, 4


def points(rows, slope=1.0):
    x = torch.randn(rows, 3)
    return TensorDataset(x, slope * x.sum(1, keepdim=True) + 2 * slope)


class Regression:
    """It validates on the opposite slope, so the first epoch is the best. The last validation batch is short."""

    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Dropout(0.2), nn.Linear(8, 1))

    def loss_on(self, batch):
        return mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.02, momentum=0.5)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, gamma=0.5)]

    def train_dataloader(self):
        return DataLoader(points(8 * BATCHES), batch_size=8, shuffle=True)

    def val_dataloader(self):
        return DataLoader(points(19, slope=-1.0), batch_size=8)

    def test_dataloader(self):
        return DataLoader(points(16), batch_size=8)


class OldRegression(Regression):
    def training_step(self, batch, batch_idx):
        loss = self.loss_on(batch)
        return {"loss": loss, "log": {"train_loss": loss}}

    def validation_step(self, batch, batch_idx):
        return {"loss": self.loss_on(batch)}

    def validation_epoch_end(self, outputs):
        loss = torch.stack([output["loss"] for output in outputs]).mean()
        return {"val_loss": loss, "log": {"val_loss": loss}}

    def test_step(self, batch, batch_idx):
        return self.validation_step(batch, batch_idx)

    def test_epoch_end(self, outputs):
        return {"log": {"test_loss": self.validation_epoch_end(outputs)["val_loss"]}}


class NewRegression(Regression, modern.LightningModule):
    def training_step(self, batch):
        loss = self.loss_on(batch)
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch):
        self.log("val_loss", self.loss_on(batch), batch_size=1)

    def test_step(self, batch):
        self.log("test_loss", self.loss_on(batch))


class Gan:
    def __init__(self):
        super().__init__()
        self.maker, self.judge = nn.Linear(2, 3), nn.Linear(3, 1)

    def loss_of(self, player, batch, step):
        fake = self.maker(torch.randn(len(batch[0]), 2))
        if player == 0:
            return min(1.0, (step + 1) / 10) * softplus(-self.judge(fake)).mean()
        return softplus(self.judge(fake.detach())).mean() + softplus(-self.judge(batch[0])).mean()

    def configure_optimizers(self):
        optimizers = [torch.optim.SGD(part.parameters(), lr=0.1) for part in (self.maker, self.judge)]
        return optimizers, [torch.optim.lr_scheduler.ExponentialLR(optimizers[0], 0.5)]

    train_dataloader = Regression.train_dataloader


class OldGan(Gan):
    def training_step(self, batch, batch_idx, optimizer_idx):
        return {"loss": self.loss_of(optimizer_idx, batch, self.global_step)}


class NewGan(Gan, modern.LightningModule):
    def __init__(self):
        super().__init__()
        self.automatic_optimization = False

    def batches_done(self):
        return self.trainer.fit_loop.epoch_loop.total_batch_idx

    def training_step(self, batch):
        step = self.batches_done()
        for player, optimizer in enumerate(self.optimizers()):
            optimizer.zero_grad()
            self.manual_backward(self.loss_of(player, batch, step))
            optimizer.step()

    def on_train_epoch_end(self):
        self.lr_schedulers().step()


def record_old(path, hooks, release="0.9.0", steps=None, **arguments):
    with compat.installed(release), recording(path, steps=steps):
        import pytorch_lightning as pl

        arguments = {"max_epochs": EPOCHS, "default_root_dir": f"{path}.logs", "logger": False, **arguments}
        arguments.setdefault("checkpoint_callback", pl.callbacks.ModelCheckpoint(monitor="val_loss"))
        trainer = pl.Trainer(progress_bar_refresh_rate=0, weights_summary=None, **arguments)
        trainer.fit(type("Old", (hooks, pl.LightningModule), {})())
        if hasattr(hooks, "test_step"):
            trainer.test()
    return path


def modern_trainer(**arguments):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False, "accelerator": "cpu"}
    return modern.Trainer(**{"max_epochs": EPOCHS, **quiet, **arguments})


def record_new(path, kind, steps=None, tested="best", **arguments):
    tests = issubclass(kind, Regression)
    if tests:
        arguments.setdefault("callbacks", [ModelCheckpoint(monitor="val_loss")])
    with recording(path, steps=steps):
        trainer, module = modern_trainer(default_root_dir=f"{path}.logs", **arguments), kind()
        trainer.fit(module)
        if tests:
            trainer.test(module, ckpt_path=tested, verbose=False)
    return path
