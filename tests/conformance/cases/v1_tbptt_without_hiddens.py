# releases: 1.4.8 1.4.9
"""Truncated backpropagation with a step that returns a bare loss."""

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

    def tbptt_split_batch(self, batch, split_size):
        return [batch, batch]

    def training_step(self, batch, batch_idx, hiddens):
        return self.loss(batch)

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


model = Model()
trainer = pl.Trainer(max_epochs=2, logger=Recorder(), checkpoint_callback=False, truncated_bptt_steps=1)
trainer.fit(model, probe.loader(16), probe.loader(6, seed=1))
probe.weights(model)
