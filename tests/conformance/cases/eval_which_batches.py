# releases: 0.8.5 1.0.8 1.5.10
"""How many batches a limited sanity check takes, and whose a second fit validates on."""

import probe
import pytorch_lightning as pl
import torch
from probe import at_least, note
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
        return {"loss": self.loss(batch)}

    def validation_step(self, batch, batch_idx):
        note("validated", [self.trainer.global_step, batch_idx, batch[0].sum()])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

trainer = pl.Trainer(max_epochs=1, num_sanity_val_steps=3, limit_val_batches=2, logger=False, checkpoint_callback=False)
trainer.fit(Model(), probe.loader(), probe.loader(seed=1))

trainer = pl.Trainer(max_epochs=1, num_sanity_val_steps=0, logger=False, checkpoint_callback=False)
trainer.fit(Model(), probe.loader(), probe.loader(rows=4, seed=1))
if at_least("1.5.0"):
    trainer.fit_loop.max_epochs = 2
else:
    trainer.max_epochs = 2
trainer.fit(Model(), probe.loader(), probe.loader(rows=4, seed=2))
