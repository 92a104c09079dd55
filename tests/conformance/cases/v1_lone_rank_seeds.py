# releases: 1.3.8 1.5.10
"""One rank under a DDP plugin is seeded again and gets a seeded sampler. 64-bit steps leave float32 as the default."""

import os
import sys

import probe
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins import DDPPlugin
from torch.nn import functional as F

os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def on_fit_start(self):
        probe.note("is seeded again", torch.equal(torch.get_rng_state(), SEEDED))

    def training_step(self, batch, batch_idx):
        sampler = getattr(self.trainer.train_dataloader, "loaders", self.trainer.train_dataloader).sampler
        probe.note("sampler", [type(sampler).__name__, getattr(sampler, "seed", None)])
        return F.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


pl.seed_everything(5)
SEEDED = torch.get_rng_state()
quiet = {"logger": False, "checkpoint_callback": False, "max_epochs": 1}
pl.Trainer(plugins=[DDPPlugin()], **quiet).fit(Model(), probe.loader(4))

torch.set_default_dtype(torch.float64)
pl.Trainer(precision=64, **quiet).fit(Model(), probe.loader(4))
probe.note("default dtype", str(torch.get_default_dtype()))
