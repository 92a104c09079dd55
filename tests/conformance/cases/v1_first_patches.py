# releases: 1.1.1 1.1.2 1.1.3 1.1.5 1.1.6 1.1.7 1.1.8
"""What changed within the first patches of 1.1: resuming, testing, the optimizer's wrapper, toggling, fast_dev_run."""

import os

import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        loss = F.mse_loss(self.net(batch[0]), batch[1])
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", F.mse_loss(self.net(batch[0]), batch[1]))

    def test_step(self, batch, batch_idx):
        probe.note("tested", self.net.bias)

    def on_pretrain_routine_start(self):
        probe.note("routines", self.trainer.testing)

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1, momentum=0.5)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)]


class Overriding(Model):
    def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_idx, optimizer_closure, **flags):
        optimizer.step(closure=optimizer_closure)


class Three(Model):
    def training_step(self, batch, batch_idx, optimizer_idx):
        return F.mse_loss(self.net(batch[0]), batch[1]) + (self.shift + self.scale).pow(2).sum()

    def configure_optimizers(self):
        self.shift, self.scale = torch.nn.Parameter(torch.ones(1)), torch.nn.Parameter(torch.ones(1))
        owned = ([self.net.weight, self.scale], [self.shift], [self.net.weight, self.net.bias])
        return [torch.optim.SGD(each, lr=0.1) for each in owned]


def fit(model, **options):
    trainer = pl.Trainer(**{"logger": False, "checkpoint_callback": False, "max_epochs": 2, **options})
    trainer.fit(model, probe.loader(12), probe.loader(4, seed=1))
    probe.weights(model)
    return trainer


fit(Model()).save_checkpoint("halfway.ckpt")
for wrapping in ({}, {"enable_pl_optimizer": True}, {"enable_pl_optimizer": False}):
    model = Model()
    fit(model, max_epochs=4, resume_from_checkpoint="halfway.ckpt", **wrapping).test(model, probe.loader(4))
    fit(Overriding(), **wrapping)

if probe.at_least("1.1.5"):
    fit(Three())
    model = Model()
    trainer = fit(model)
    trainer.max_epochs = 3
    trainer.fit(model, probe.loader(12, seed=2), probe.loader(4, seed=1))
    probe.weights(model)

trainer = fit(Model(), fast_dev_run=2, logger=Recorder(), checkpoint_callback=True, log_every_n_steps=1)
probe.note("dry run", [trainer.max_steps, os.path.basename(trainer.checkpoint_callback.best_model_path)])

if probe.RELEASE in ("1.1.1", "1.1.2"):  # later, an epoch that has yet to validate was refused
    stopper = pl.callbacks.EarlyStopping("val_loss", patience=1, mode="max")
    trainer = fit(Model(), max_epochs=9, check_val_every_n_epoch=2, num_sanity_val_steps=0, callbacks=[stopper])
    probe.note("stopped", trainer.current_epoch)
