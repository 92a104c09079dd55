# releases: 1.1.8 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5 1.7.7 1.8.6 1.9.5
"""LearningRateMonitor: the curves' names and x values, with several optimizers, groups and momentum."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from pytorch_lightning.callbacks import LearningRateMonitor
from torch.optim import SGD, Adam
from torch.optim.lr_scheduler import StepLR


class Logger(pl.loggers.CSVLogger):
    def log_metrics(self, metrics, step=None):
        for name, value in metrics.items():
            probe.note(self.name + "/" + name, [step, value])


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.nets = probe.init(torch.nn.ModuleList(torch.nn.Linear(4, 1) for _ in range(4)))

    def training_step(self, batch, batch_idx, optimizer_idx):
        return F.mse_loss(self.nets[optimizer_idx](batch[0]), batch[1])

    def configure_optimizers(self):
        a, b, c, d = self.nets
        groups = [{"params": [b.weight], "name": "weights"}, {"params": [b.bias], "lr": 0.05}]
        optimizers = [SGD(a.parameters(), 0.1, 0.5), SGD(groups, 0.2), Adam(c.parameters(), 0.3), SGD(d.parameters(), 0.4)]
        first, second, third = (StepLR(each, 1, 0.5) for each in optimizers[:3])
        return optimizers, [first, {"scheduler": second, "interval": "step"}, {"scheduler": third, "name": "mine"}]


for interval in (None, "step", "epoch"):
    monitor = LearningRateMonitor(interval, log_momentum=interval == "epoch")
    trainer = pl.Trainer(max_epochs=2, logger=Logger("logs", str(interval)), callbacks=[monitor], log_every_n_steps=2)
    trainer.fit(Model(), probe.loader())
    probe.note("lrs", monitor.lrs)
