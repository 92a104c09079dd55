# releases: 1.2.10 1.3.8 1.4.9 1.5.10 1.6.3 1.6.5
"""`setup` has the Trainer load the training data, to count its batches. Each request gives other data."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Counts(pl.LightningModule):
    requests = 0

    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def setup(self, stage):
        self.trainer.reset_train_dataloader(self)
        probe.note("batches", self.trainer.num_training_batches)

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def train_dataloader(self):
        self.requests += 1
        return probe.loader(seed=self.requests)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


model = Counts()
pl.Trainer(max_epochs=2, logger=False, checkpoint_callback=False).fit(model)
probe.note("requests", model.requests)
probe.weights(model)
