# releases: 1.2.10 1.4.9 1.6.5 1.7.7
"""A data module's required flags, `from_datasets` by position, and whose hyperparameters a logger is given."""

from argparse import ArgumentParser

import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Data(pl.LightningDataModule):
    def __init__(self, rows: int, size: int = 4):
        super().__init__()
        if probe.at_least("1.4"):
            self.save_hyperparameters()

    def train_dataloader(self):
        return probe.loader(4)


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class Listener(Recorder):
    def log_hyperparams(self, params):
        calls.append(dict(params))


parser = Data.add_argparse_args(ArgumentParser())
probe.note("required flags", [action.dest for action in parser._actions if action.required])

rows = probe.dataset(12)
loader = pl.LightningDataModule.from_datasets(rows, None, None, *[None] * probe.at_least("1.7"), 3).train_dataloader()
probe.note("batch size by position", loader.batch_size)

for name, data in ("a data module", {"datamodule": Data(8)}), ("a loader", {}):
    calls = []
    pl.Trainer(logger=Listener(), max_epochs=1).fit(Model(), *[probe.loader(4)] * (not data), **data)
    probe.note("hyperparameters logged with " + name, calls)
