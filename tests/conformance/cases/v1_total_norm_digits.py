# releases: 1.7.0 1.7.1
"""The total of the gradient norms is too large for float32 to hold its fraction."""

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
        return self.loss(batch) * 1e7

    def log_grad_norm(self, norms):
        note("fraction", round(norms["grad_2.0_norm_total"] % 1, 2))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

pl.Trainer(max_epochs=1, track_grad_norm=2, logger=False, enable_checkpointing=False).fit(Model(), probe.loader(rows=4))
