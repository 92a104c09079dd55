# releases: 1.0.8 1.2.10 1.8.6
"""The summary's depth and totals, a bar's own `get_metrics`, and whether a profiler reports after a test."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F

if probe.at_least("1.8"):
    from pytorch_lightning.profilers import SimpleProfiler
    from pytorch_lightning.utilities.model_summary import ModelSummary
else:
    from pytorch_lightning.core.memory import ModelSummary
    from pytorch_lightning.profiler import SimpleProfiler


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Sequential(torch.nn.Linear(4, 1)))

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def test_step(self, batch, batch_idx):
        pass

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class Bar(pl.callbacks.TQDMProgressBar if probe.at_least("1.5") else pl.callbacks.ProgressBar):
    def get_metrics(self, trainer, model):
        names.add("get_metrics was asked")
        return {}


class Profiler(SimpleProfiler):
    def describe(self):
        names.add("the profiler reported")


summary = ModelSummary(Model())
probe.note("summary", [summary.layer_names, "Trainable params" in str(summary)])

names = set()
pl.Trainer(logger=False, profiler=Profiler()).test(Model(), probe.loader(4))
pl.Trainer(logger=False, max_epochs=1, callbacks=[Bar()]).fit(Model(), probe.loader(4))
probe.note("bar and profiler", sorted(names))
