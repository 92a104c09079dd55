# releases: 1.1.8 1.2.10 1.3.8
"""With several loaders: where a returned dict stands among a test's results, and `add_dataloader_idx=False`."""

import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def loss(self, batch):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        return self.loss(batch)

    def validation_step(self, batch, batch_idx, dataloader_idx):
        self.log(f"own_{dataloader_idx}", self.loss(batch), add_dataloader_idx=False)

    def test_step(self, batch, batch_idx, dataloader_idx):
        self.log("error", self.loss(batch))

    def test_epoch_end(self, outputs):
        return {"log": {"returned": torch.tensor(1.0)}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


model, loaders = Model(), [probe.loader(6, seed=1), probe.loader(7, seed=2)]
if probe.at_least("1.3.0"):
    trainer = pl.Trainer(max_epochs=2, logger=Recorder(), checkpoint_callback=False, num_sanity_val_steps=0)
    trainer.fit(model, probe.loader(16), loaders)
    probe.weights(model)
else:
    probe.note("tested", pl.Trainer(logger=False).test(model, loaders))
