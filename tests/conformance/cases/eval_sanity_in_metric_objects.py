# releases: 1.0.3 1.0.8
"""The sanity check leaves its batches in a logged metric object, and the first validation counts them."""
import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))
        self.by_step, self.by_epoch = pl.metrics.MeanAbsoluteError(), pl.metrics.MeanAbsoluteError()

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def validation_step(self, batch, batch_idx):
        for metric in (self.by_step, self.by_epoch):
            metric(self.net(batch[0]).float(), batch[1].float())
        self.log("by_step", self.by_step)

    def validation_epoch_end(self, outputs):
        self.log("by_epoch", self.by_epoch)

    def on_epoch_end(self):
        probe.note("callback_metrics", self.trainer.callback_metrics)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


pl.Trainer(max_epochs=2, checkpoint_callback=False).fit(Model(), probe.loader(), probe.loader(seed=1))
