# releases: 0.7.6 0.8.1
"""Whether a process that is not the first of its node prepares the data."""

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

    def prepare_data(self):
        note("calls", "prepare_data")

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

trainer = pl.Trainer(max_epochs=1, logger=False, checkpoint_callback=False)
trainer.local_rank = 1
trainer.fit(Model(), probe.loader())
note("calls", trainer.global_step)
