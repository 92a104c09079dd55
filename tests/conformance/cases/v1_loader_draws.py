# releases: 1.1.8 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5 1.7.7 1.8.6 1.9.5
"""When loaders are built and batches fetched, and what the sanity check does to the random state."""

import random

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset, IterableDataset


class Rows(Dataset):
    def __init__(self, name):
        self.name = name

    def __len__(self):
        return 3

    def __getitem__(self, index):
        probe.note(channel, "fetch %s %d" % (self.name, index))
        return probe.dataset()[index]


class Stream(IterableDataset):
    def __init__(self, name):
        self.rows = Rows(name)

    def __iter__(self):
        return (self.rows[index] for index in range(3))


class Model(pl.LightningModule):
    def __init__(self, kind):
        super().__init__()
        self.net, self.kind = probe.init(torch.nn.Linear(4, 1)), kind

    def training_step(self, batch, batch_idx):
        probe.note(channel, [self.training, self.current_epoch, self.global_step, random.random()])
        return F.mse_loss(self.net(batch[0]), batch[1])

    validation_step = training_step

    def on_before_batch_transfer(self, batch, dataloader_idx):
        if probe.at_least("1.2"):
            probe.note(channel, "transfer")
        return batch

    def train_dataloader(self):
        probe.note(channel, "build train")
        return DataLoader(self.kind("train"))

    def val_dataloader(self):
        probe.note(channel, "build val")
        return DataLoader(self.kind("val"))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


if not probe.at_least("1.2"):
    del Model.on_before_batch_transfer
limited = dict(limit_train_batches=2, limit_val_batches=1)
reloaded = {"reload_dataloaders_every_n_epochs": 2} if probe.at_least("1.4") else {"reload_dataloaders_every_epoch": True}
for channel, kind, options in [
    ("limited", Rows, limited),
    ("stream", Stream, dict(accumulate_grad_batches=2)),
    ("limited stream", Stream, limited),
    ("reloaded", Rows, dict(limited, **reloaded)),
    ("overfitted", Rows, dict(overfit_batches=1)),
    ("tried", Rows, dict(fast_dev_run=2)),
]:
    pl.seed_everything(3)
    random.random()
    model = Model(kind)
    pl.Trainer(max_epochs=3 if channel == "reloaded" else 2, logger=False, num_sanity_val_steps=1, **options).fit(model)
    probe.weights(model, channel + " weights")
