# releases: 1.2.10 1.7.2 1.7.7 1.9.5
"""The searches with arguments by position, under `fast_dev_run`, and from a batch size that is far too large."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.utils.data import ConcatDataset, DataLoader


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.lr, self.batch_size, self.epochs = 0.01, 4, set()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        if len(batch[0]) > 11:
            raise RuntimeError("CUDA out of memory.")
        self.epochs.add(self.current_epoch)
        return F.mse_loss(self.net(batch[0]), batch[1])

    def train_dataloader(self):
        return DataLoader(ConcatDataset([probe.dataset(4)] * 32), self.batch_size)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=self.lr)


def trainer(**options):
    return pl.Trainer(logger=False, max_epochs=9, **options)


no_data = [None] * (4 if probe.at_least("1.8") else 3 if probe.at_least("1.3") else 2)
leading = no_data + ["fit"] * probe.at_least("1.8")

found = trainer().tuner.lr_find(Model(), *leading, 1e-3, 1e3, 28)
probe.note("sweep", [len(found.results["lr"]), found.results["lr"][-1], found.suggestion()])
probe.note("sweep in a dev run", trainer(fast_dev_run=True).tuner.lr_find(Model(), num_training=3) is None)

model = Model()
size = trainer().tuner.scale_batch_size(model, *leading * probe.at_least("1.3"), "power", 1, 4, 2)
probe.note("scaling", [size, sorted(model.epochs)])
probe.note("scaling from too large a size", trainer().tuner.scale_batch_size(Model(), init_val=64, steps_per_trial=1))

if probe.at_least("1.3"):
    results = trainer(auto_lr_find=True).tune(Model(), *no_data, None, {"num_training": 14, "min_lr": 1e-3})
    probe.note("tune", len(results["lr_find"].results["lr"]))
