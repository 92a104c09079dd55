# releases: 1.3.8 1.4.9
"""Schedulers that are given in a list of dicts, in a fit without validation."""

import probe
import pytorch_lightning as pl
import torch
from probe import note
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
        return {"loss": self.loss(batch)}

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
        return [{"optimizer": optimizer, "lr_scheduler": torch.optim.lr_scheduler.StepLR(optimizer, 1), "frequency": 1}]


trainer = pl.Trainer(max_epochs=2, logger=False, checkpoint_callback=False)
trainer.fit(Model(), probe.loader())
note("rate", trainer.optimizers[0].param_groups[0]["lr"])
