# releases: 1.4.9
# own-process
"""A value that is synced, and logged both on step and on epoch."""

import probe
import pytorch_lightning as pl
import torch
from probe import note
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def loss(self, batch):
        return F.mse_loss(self(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        self.log("rank", torch.tensor(float(self.global_rank)), on_step=True, on_epoch=True, sync_dist=True)
        return self.loss(batch)

    def on_train_batch_end(self, *arguments):
        note("rank %d" % self.global_rank, self.trainer.callback_metrics["rank_step"])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

if __name__ == "__main__":
    trainer = pl.Trainer(max_epochs=1, accelerator="ddp", num_processes=2, logger=False, checkpoint_callback=False)
    trainer.fit(Model(), probe.loader(rows=8))
