# releases: 1.1.8 1.3.8 1.4.9 1.5.10
"""Epoch values: extremes, a name that skips batches, the hook that opens a batch, and a name that is also returned."""

import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def on_train_batch_start(self, batch, batch_idx, dataloader_idx=0):
        if probe.at_least("1.4.0"):
            self.log("opening", float(batch_idx), on_step=False, on_epoch=True)

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def validation_step(self, batch, batch_idx):
        loss = F.mse_loss(self.net(batch[0]), batch[1])
        self.log("least", loss, reduce_fx=torch.min)
        self.log("greatest", -loss, reduce_fx=torch.max)
        self.log("both", loss)
        if batch_idx:
            self.log("later", loss)
        return {"both": loss}

    def on_validation_end(self):
        probe.note("callbacks", self.trainer.callback_metrics["both"])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


pl.Trainer(max_epochs=2, logger=Recorder(), num_sanity_val_steps=0).fit(Model(), probe.loader(14), probe.loader(10, seed=1))
