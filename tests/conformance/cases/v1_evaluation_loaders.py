# releases: 1.3.8 1.4.9 1.5.10
"""Whether `fit` and `validate` keep each other's validation loader, and what `predict` reads while overfitting."""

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

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))

    def train_dataloader(self):
        return probe.loader(16)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class NewDataEachTime(Model):
    requests = 0

    def val_dataloader(self):
        self.requests += 1
        return probe.loader(6, seed=self.requests)


class Shuffled(Model):
    def train_dataloader(self):
        return torch.utils.data.DataLoader(probe.dataset(), batch_size=4, shuffle=True)

    def predict_step(self, batch, batch_idx, dataloader_idx=None):
        probe.note("predicted", batch[1])


torch.manual_seed(0)
pl.Trainer(overfit_batches=2, logger=False).predict(Shuffled(), probe.loader())

model, trainer = NewDataEachTime(), pl.Trainer(max_epochs=2, logger=Recorder(), checkpoint_callback=False)
trainer.fit(model)
probe.weights(model)
probe.note("validated again", trainer.validate(model))

model, trainer = NewDataEachTime(), pl.Trainer(max_epochs=1, logger=False, checkpoint_callback=False)
trainer.validate(model)
trainer.fit(model)
probe.note("validated first", [model.requests, trainer.callback_metrics["val_loss"]])
