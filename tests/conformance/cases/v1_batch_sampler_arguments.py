# releases: 1.6.5 1.7.0 1.9.5
"""A batch sampler that is built again for a rank keeps its further arguments only if a hook, or Lite's `run`, made it."""

import os
import sys

import probe
import pytorch_lightning as pl
import torch
from pytorch_lightning.lite import LightningLite
from torch.utils.data import BatchSampler, DataLoader, SequentialSampler

os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")


class Trimmed(BatchSampler):
    def __init__(self, sampler, batch_size, drop_last, kept=1):
        super().__init__(sampler, batch_size, drop_last)
        self.kept = kept

    def __iter__(self):
        return (batch[: self.kept] for batch in super().__iter__())


def loader():
    rows = probe.dataset(4)
    return DataLoader(rows, batch_sampler=Trimmed(SequentialSampler(rows), 4, False, kept=3))


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        probe.note("rows", len(batch[0]))
        return self.net(batch[0]).mean()

    def train_dataloader(self):
        return loader()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class Lite(LightningLite):
    def run(self, earlier):
        probe.note("rows in Lite", [len(next(iter(each))[0]) for each in self.setup_dataloaders(loader(), earlier)])
        model = Model()
        probe.note("setup returns", type(self.setup(model, model.configure_optimizers())).__name__)


for given in (None, loader()):
    pl.Trainer(strategy="ddp", logger=False, enable_checkpointing=False, max_epochs=1).fit(Model(), given)
Lite(strategy="ddp", accelerator="cpu", devices=1).run(loader())
