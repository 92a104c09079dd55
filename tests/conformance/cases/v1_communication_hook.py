# releases: 1.3.8 1.4.9 1.6.5 1.7.7
"""On the CPU, only some releases use a `ddp_comm_hook`. This one halves the gradients."""

import os
import sys

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F

os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")


def halve(state, bucket):
    done = torch.futures.Future()
    done.set_result(bucket.buffer() / 2)
    return done


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


if probe.at_least("1.6"):
    options = {"strategy": pl.strategies.DDPStrategy(ddp_comm_hook=halve), "enable_checkpointing": False}
else:
    options = {"plugins": [pl.plugins.DDPPlugin(ddp_comm_hook=halve)], "checkpoint_callback": False}
model = Model()
pl.Trainer(logger=False, max_epochs=2, **options).fit(model, probe.loader(4))
probe.weights(model)
