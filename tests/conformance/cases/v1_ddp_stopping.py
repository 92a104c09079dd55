# releases: 1.8.6 1.9.5
"""Two forked ranks, of which only one runs out of patience. They go on from the script's random state."""

import os
import sys

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader

os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def setup(self, stage):
        probe.note("rank %d has the script's random state" % self.global_rank, torch.equal(torch.get_rng_state(), STATE))

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def validation_step(self, batch, batch_idx):
        self.log("score", -float(self.current_epoch * self.global_rank))
        shuffles = self.trainer.val_dataloaders[0].sampler.shuffle
        probe.note("rank %d validates" % self.global_rank, [self.current_epoch, shuffles])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


pl.seed_everything(1)
model = Model()
STATE = torch.get_rng_state()
trainer = pl.Trainer(
    strategy="ddp_fork",
    accelerator="cpu",
    devices=2,
    max_epochs=4,
    num_sanity_val_steps=0,
    callbacks=[pl.callbacks.EarlyStopping("score", patience=1)],
    logger=False,
    enable_checkpointing=False,
)
trainer.fit(model, probe.loader(8), DataLoader(probe.dataset(8), 4, shuffle=True))
