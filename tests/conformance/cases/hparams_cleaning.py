# releases: 0.7.3 0.7.5
"""From 0.7.4 a fit removes the callables from the module's `hparams`."""

from argparse import Namespace

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self, hparams):
        super().__init__()
        self.hparams, self.net = hparams, probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch, batch_idx):
        probe.note("hparams", sorted(vars(self.hparams)))
        return {"loss": F.mse_loss(self(batch[0]), batch[1])}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=self.hparams.lr)


model = Model(Namespace(lr=0.1, activation=F.relu))
pl.Trainer(logger=False, checkpoint_callback=False, max_epochs=1).fit(model, probe.loader(4))
