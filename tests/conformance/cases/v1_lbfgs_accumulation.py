# releases: 1.2.10 1.3.2 1.4.8 1.5.10
"""Two optimizers that run their closures again, under accumulation. 1.1.8 and 1.3.8 crash on it."""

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

    def training_step(self, batch, batch_idx, optimizer_idx):
        return self.loss(batch)

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))

    def configure_optimizers(self):
        return [torch.optim.LBFGS([each], lr=0.1, max_iter=2) for each in self.parameters()]


model = Model()
trainer = pl.Trainer(max_epochs=2, logger=Recorder(), checkpoint_callback=False, accumulate_grad_batches=2)
trainer.fit(model, probe.loader(16), probe.loader(6, seed=1))
probe.weights(model)
