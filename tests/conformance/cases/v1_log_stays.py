# releases: 1.1.8 1.2.10
"""An entry of a returned `log` goes into each later row of its epoch."""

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
        return {"loss": loss, "log": {"second" if batch_idx == 1 else "other": loss.detach()}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


pl.Trainer(max_epochs=2, logger=Recorder(), log_every_n_steps=1).fit(Model(), probe.loader(16))
