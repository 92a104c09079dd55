# releases: 0.5.2.1 0.7.6 0.10.0 1.0.8 1.2.10 1.3.8
"""Arguments that are None, unknown or set by a variable, and what `fit` returns."""

import probe
import pytorch_lightning as pl
import torch
from probe import at_least, note
from torch.nn import functional as F
import os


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

    def train_dataloader(self):
        return probe.loader()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

note("None turns the logger off", pl.Trainer(logger=None).logger is None)
if at_least("0.7.0"):
    try:
        note("unknown", pl.Trainer(max_epochs=3, no_such_option=1).max_epochs)
    except TypeError:
        note("unknown", "refused")
    note("fit returns", pl.Trainer(max_epochs=1, logger=False, checkpoint_callback=False).fit(Model()))
    os.environ["PL_TRAINER_MAX_EPOCHS"] = "7"
    note("max_epochs", [pl.Trainer().max_epochs, pl.Trainer(max_epochs=2).max_epochs])
