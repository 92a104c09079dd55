# releases: 0.7.1 0.8.3 0.8.5 0.9.0 0.10.0
"""Which of a logger's methods are called in a fit that logs nothing."""

import probe
import pytorch_lightning as pl
import torch
from probe import note
from recorder import Recorder
from torch.nn import functional as F


class Calls(Recorder):
    def log_graph(self, model, input_array=None):
        note("calls", "log_graph")

    def agg_and_log_metrics(self, metrics, step=None):
        note("calls", ["agg_and_log_metrics", step])

    def log_metrics(self, metrics, step=None):
        note("calls", ["log_metrics", step])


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

    def validation_step(self, batch, batch_idx):
        return {"val_loss": self.loss(batch)}

    def validation_epoch_end(self, outputs):
        return {}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

trainer = pl.Trainer(max_epochs=1, logger=Calls(), row_log_interval=1, checkpoint_callback=False)
trainer.fit(Model(), probe.loader(rows=8), probe.loader(rows=4))
