# releases: 0.9.0
# own-process
"""Each rank's own training sampler is told the epoch."""

import probe
import pytorch_lightning as pl
import torch
from probe import note
from torch.nn import functional as F
from torch.utils.data import DataLoader, SequentialSampler


class Rows(SequentialSampler):
    rank = None

    def set_epoch(self, epoch):
        note("rank %d" % self.rank, epoch)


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

    def train_dataloader(self):
        sampler = Rows(probe.dataset(4))
        sampler.rank = self.trainer.global_rank
        return DataLoader(probe.dataset(4), batch_size=4, sampler=sampler)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

if __name__ == "__main__":
    ranks = dict(distributed_backend="ddp_cpu", num_processes=2, replace_sampler_ddp=False)
    pl.Trainer(max_epochs=2, logger=False, checkpoint_callback=False, **ranks).fit(Model())
