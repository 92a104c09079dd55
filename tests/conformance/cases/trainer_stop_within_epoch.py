# releases: 0.8.5 0.9.0 1.0.8
"""Ending a fit inside an epoch: by `max_steps` under accumulation, from a step, and once `min_steps` is reached."""

import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def loss(self, batch):
        return F.mse_loss(self(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        return {"loss": loss, "log": {"error": loss}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class StopsItself(Model):
    def training_step(self, batch, batch_idx):
        self.trainer.should_stop = batch_idx == 2
        return super().training_step(batch, batch_idx)


class Validates(Model):
    def validation_step(self, batch, batch_idx):
        return {"val_loss": self.loss(batch)}

    def validation_epoch_end(self, outputs):
        probe.note("validated", [self.trainer.global_step, len(outputs)])
        return {"val_loss": torch.tensor(1.0)}

    def val_dataloader(self):
        return probe.loader(4, seed=1)


def fit(model, **arguments):
    trainer = pl.Trainer(**{"max_epochs": 2, "logger": False, "checkpoint_callback": False, **arguments})
    trainer.fit(model, probe.loader(20))
    probe.weights(model)
    return trainer


fit(Model(), max_steps=2, accumulate_grad_batches=2)
if probe.at_least("1.0.0"):  # 0.8.5 and 0.9.0 forgot what a step had set
    fit(StopsItself(), logger=Recorder(), log_every_n_steps=100)
if not probe.at_least("0.10.0"):  # later ones cut each epoch that had to wait to one batch
    fit(Validates(), max_epochs=5, min_steps=14, callbacks=[pl.callbacks.EarlyStopping("val_loss", patience=1)])
