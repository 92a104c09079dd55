# releases: 1.4.5 1.4.6
"""With two validations an epoch, 1.4.0 to 1.4.5 still check only as the epoch ends, and later releases after each."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def validation_step(self, batch, batch_idx):
        self.log("score", 1.0)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


stopper = pl.callbacks.EarlyStopping("score", patience=2)
trainer = pl.Trainer(logger=False, checkpoint_callback=False, val_check_interval=0.5, callbacks=[stopper], max_epochs=9)
trainer.fit(Model(), probe.loader(8), probe.loader(4))
probe.note("stopped", [stopper.stopped_epoch, trainer.global_step])
