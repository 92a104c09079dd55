# releases: 0.10.0 1.0.8 1.5.10 1.6.5
"""What a batch that starts with text weighs in a mean, and a value that one batch leaves out."""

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

    def test_step(self, batch, batch_idx):
        loss = self.loss(batch[1:])
        self.log("always", loss)
        if batch_idx and not at_least("1.1.0"):
            self.log("later", loss)


batches = [("text", *probe.dataset(rows, seed=rows).tensors) for rows in (5, 3, 1)]
if not at_least("1.1.0"):
    batches = [(x, x, y) for _, x, y in batches]
loader = DataLoader(batches, collate_fn=lambda items: items[0])
note("results", pl.Trainer(logger=False).test(Model(), loader))
