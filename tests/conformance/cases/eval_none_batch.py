# releases: 1.3.8 1.4.9
"""An evaluation loader gives None among its batches."""

import probe
import pytorch_lightning as pl
import torch
from probe import note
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

    def test_step(self, batch, batch_idx):
        note("tested", batch_idx)


first, second, third = probe.loader()
loader = DataLoader([first, None, second, third], collate_fn=lambda items: items[0])
pl.Trainer(logger=False).test(Model(), loader)
