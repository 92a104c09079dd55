# releases: 0.9.0 0.10.0 1.5.10 1.6.5
"""Which samplers are told the epoch in a run of one process."""

import probe
import pytorch_lightning as pl
import torch
from probe import note
from torch.nn import functional as F
from torch.utils.data import BatchSampler, DataLoader, SequentialSampler


class Told:
    def set_epoch(self, epoch):
        note(self.label, epoch)


class Rows(Told, SequentialSampler):
    pass


class Batches(Told, BatchSampler):
    label = "batch sampler"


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
        pass

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

def loader(label):
    sampler = Rows(probe.dataset())
    sampler.label = label
    return DataLoader(probe.dataset(), batch_size=4, sampler=sampler)


batched = DataLoader(probe.dataset(), batch_sampler=Batches(range(12), 4, False))
for training in (loader("training"), batched):
    trainer = pl.Trainer(max_epochs=2, logger=False, checkpoint_callback=False, num_sanity_val_steps=0)
    trainer.fit(Model(), training, loader("validation"))
    note("steps", trainer.global_step)
