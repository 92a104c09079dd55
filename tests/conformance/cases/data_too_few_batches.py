# releases: 0.5.3.2 0.6.0 0.8.1 1.0.4 1.0.8 1.1.8 1.6.5
"""Limits and intervals that leave no batch: which are refused, and which epochs still run."""

import probe
import pytorch_lightning as pl
import torch
from probe import at_least, note
from torch.nn import functional as F
from torch.utils.data import DataLoader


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
        self.seen.append("validation_step")

    def on_epoch_start(self):
        self.seen.append("epoch")

    def train_dataloader(self):
        return probe.loader()

    def val_dataloader(self):
        loader = probe.loader(rows=self.validation_rows) if self.validation_rows else DataLoader([])
        return loader if at_least("0.7.0") else [loader]

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

def fit(label, validation_rows=12, **options):
    model = Model()
    model.seen, model.validation_rows = [], validation_rows
    if at_least("0.6.0"):
        options.update(max_epochs=2, num_sanity_val_steps=0)
    else:
        options.update(max_nb_epochs=2, nb_sanity_val_steps=0)
    if not at_least("0.10.0"):
        options.update(early_stop_callback=False)
    try:
        pl.Trainer(logger=False, checkpoint_callback=False, **options).fit(model)
    except Exception as error:
        note(label, type(error).__name__)
    else:
        note(label, model.seen)


fit("long interval", val_check_interval=5)
if at_least("0.8.0"):
    fit("small share of validation", limit_val_batches=0.1)
    fit("empty loader", validation_rows=0)
    fit("no training", limit_train_batches=0)
if at_least("0.8.0") and not at_least("1.6.0"):  # which refused it
    fit("small share of training", limit_train_batches=0.1)
