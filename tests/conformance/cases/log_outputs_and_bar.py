# releases: 1.0.8
"""Under `self.log`, what `on_train_epoch_end` is given, and what a validation leaves on the bar."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def loss(self, batch):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        self.log("error", loss, on_epoch=True)
        return loss

    def on_train_epoch_end(self, outputs):
        probe.note("heard", [[[split["minimize"] for split in batch] for batch in each] for each in outputs])

    def validation_step(self, batch, batch_idx):
        self.log("shown", self.loss(batch), prog_bar=True)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


model, trainer = Model(), pl.Trainer(max_epochs=2, logger=False, checkpoint_callback=False)
trainer.fit(model, probe.loader(20), probe.loader(4, seed=1))
probe.weights(model)
probe.note("bar", trainer.progress_bar_metrics["shown"])
