# releases: 0.9.0 0.10.0 1.3.2 1.3.8
"""The Trainer's and the module's counters once `max_steps` has ended an epoch."""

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
        return torch.optim.SGD(self.parameters(), lr=0.1)

model, trainer = Model(), pl.Trainer(max_steps=5, logger=False, checkpoint_callback=False)
trainer.fit(model, probe.loader())
note("counters", [trainer.total_batch_idx, trainer.global_step, model.global_step])
