# releases: 1.6.3 1.6.4
"""A share of the training loader that comes to no batch."""

import probe
import pytorch_lightning as pl
import torch
from probe import note


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return self.net(batch[0]).sum()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


for share in 0.0, 0.01, 0.5:
    trainer = pl.Trainer(max_epochs=1, limit_train_batches=share, logger=False, enable_checkpointing=False)
    try:
        trainer.fit(Model(), probe.loader(rows=16))
        note("steps", trainer.global_step)
    except Exception as error:
        note("steps", type(error).__name__)
