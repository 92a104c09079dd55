# releases: 1.1.2 1.1.3
"""Whether LearningRateMonitor logs a step's rate under `fast_dev_run`, where the Trainer's logger may be a dummy."""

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
        return F.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
        return [optimizer], [{"scheduler": torch.optim.lr_scheduler.StepLR(optimizer, 1), "interval": "step"}]


monitor = pl.callbacks.LearningRateMonitor("step")
pl.Trainer(logger=Recorder(), fast_dev_run=2, log_every_n_steps=1, callbacks=[monitor]).fit(Model(), probe.loader())
probe.note("rates", monitor.lrs)
