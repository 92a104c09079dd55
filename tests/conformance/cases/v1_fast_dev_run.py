# releases: 1.1.2 1.1.3
"""From 1.1.3 `fast_dev_run` neither logs nor saves."""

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

    def loss(self, batch):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1, momentum=0.5)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)]


model, trainer = Model(), pl.Trainer(max_epochs=2, fast_dev_run=2, logger=Recorder(), log_every_n_steps=1)
trainer.fit(model, probe.loader(12), probe.loader(4, seed=1))
probe.weights(model)
probe.note("dry run", [trainer.max_steps, os.path.basename(trainer.checkpoint_callback.best_model_path)])
