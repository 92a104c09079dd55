# releases: 0.7.1 0.7.3 0.9.0 0.10.0
"""The monitors of 0.x with a metric that is missing, NaN, in a name, there in some epochs, or beside `checkpoint_on`."""

import os

import probe
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from torch.nn import functional as F


class Model(pl.LightningModule):
    def __init__(self, *scores):
        super().__init__()
        self.net, self.scores, self.steps = probe.init(torch.nn.Linear(4, 1)), scores, 0

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch, batch_idx):
        self.steps += 1
        return {"loss": F.mse_loss(self(batch[0]), batch[1])}

    def validation_step(self, batch, batch_idx):
        return {}

    def validation_epoch_end(self, outputs):
        return {"val_loss": torch.tensor(self.scores[self.current_epoch % len(self.scores)])}

    def train_dataloader(self):
        return probe.loader(4)

    def val_dataloader(self):
        return probe.loader(4)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


def fit(model, epochs, saver=False, stopper=False, **options):
    trainer = pl.Trainer(logger=False, max_epochs=epochs, checkpoint_callback=saver, early_stop_callback=stopper, **options)
    trainer.fit(model)
    return trainer


def saver(folder, name):
    os.mkdir(folder)
    return ModelCheckpoint(os.path.join(folder, name), monitor="val_loss")


model = Model(1.0)
fit(model, 12, stopper=EarlyStopping("val_loss", patience=2, strict=False), check_val_every_n_epoch=2)
probe.note("steps with a validation in every other epoch", model.steps)

model = Model(1.0)
try:
    fit(model, 2, stopper=EarlyStopping("missing"))
except RuntimeError:
    probe.note("steps before a missing metric is refused", model.steps)

trainer = fit(Model(1.0), 1, saver("named", "{unknown}"))
probe.note("a name's field is among the metrics", "unknown" in trainer.callback_metrics)

fit(Model(float("nan"), 2.0), 2, saver("after_nan", "{epoch}"))
probe.files("after_nan")


class Steering(Model):
    def validation_epoch_end(self, outputs):
        scores = super().validation_epoch_end(outputs)
        return dict(scores, checkpoint_on=-scores["val_loss"])


fit(Steering(1.0, 2.0), 2, saver("steered", "{epoch}"))
probe.files("steered", "kept beside a `checkpoint_on`")
