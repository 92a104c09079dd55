# releases: 1.4.9 1.5.10 1.6.5 1.9.5
# own-process
"""DDP with one process still replaces the sampler: given as an object, and from 1.6 by name too. Also 64 bits, and
the seeds of a loader's workers.
"""

import random

import numpy as np
import probe
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader


class Draws:
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return torch.tensor([index, random.random(), np.random.rand(), torch.rand((), dtype=torch.float32)]).float()


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1)).float()

    def training_step(self, batch, batch_idx):
        probe.note("batch", [str(batch.dtype), batch])
        return self.net(batch).square().mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01)


def fit(workers, **options):
    pl.seed_everything(5, workers=True)
    trainer = pl.Trainer(max_epochs=2, logger=False, precision=64, **options)
    trainer.fit(Model(), DataLoader(Draws(), batch_size=2, num_workers=workers))
    probe.note("precision", trainer.precision)


if __name__ == "__main__":
    fit(1)
    fit(0, **{"strategy" if probe.at_least("1.5") else "accelerator": "ddp"})
    if not probe.at_least("1.6"):
        fit(0, plugins=pl.plugins.DDPPlugin(find_unused_parameters=False))
