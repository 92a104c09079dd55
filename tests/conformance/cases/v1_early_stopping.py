# releases: 1.1.8 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5 1.7.7 1.8.6 1.9.5
"""EarlyStopping: when it checks, its thresholds, a score that is not finite, and `min_epochs`."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from pytorch_lightning.callbacks import EarlyStopping

FALLING = [0.5, 0.25, 0.2421875, 0.375, 0.125, 0.75, 0.625, 0.875, 1.0, 1.0, 1.0, 1.0]


class Model(pl.LightningModule):
    def __init__(self, scores):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))
        self.scores = iter(scores * 3)

    def training_step(self, batch, batch_idx):
        self.log("by_epoch", FALLING[self.current_epoch], on_step=False, on_epoch=True)
        return F.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class Validating(Model):
    def validation_step(self, batch, batch_idx):
        self.log("score", next(self.scores))


def fit(name, stopper, scores=FALLING, kind=Validating, **options):
    trainer = pl.Trainer(max_epochs=8, logger=False, callbacks=[stopper], num_sanity_val_steps=0, **options)
    trainer.fit(kind(scores), probe.loader(16), probe.loader(4, seed=1) if kind is Validating else None)
    probe.note(name, [trainer.global_step, stopper.stopped_epoch, stopper.wait_count, stopper.best_score])
    probe.note(name, trainer.checkpoint_callback.best_model_path.split("/")[-1].split("-v")[0].replace(".ckpt", ""))


fit("plain", EarlyStopping("score", patience=2))
fit("min_delta", EarlyStopping("score", min_delta=0.125, patience=2))
fit("max", EarlyStopping("score", mode="max", patience=0))
fit("halves", EarlyStopping("score", patience=2), val_check_interval=0.5)
fit("sparse", EarlyStopping("score", patience=1), check_val_every_n_epoch=2)
if probe.at_least("1.2"):  # before, a stop that came too early cut each later epoch to one batch
    fit("min_epochs", EarlyStopping("score", patience=1), min_epochs=5)
fit("nan", EarlyStopping("score"), [0.5, float("nan"), 0.25, 0.75])
fit("lenient", EarlyStopping("absent", strict=False))
fit("without validation", EarlyStopping("by_epoch", patience=1), kind=Model)
if probe.at_least("1.3"):
    fit("good enough", EarlyStopping("score", stopping_threshold=0.25))
    fit("diverged", EarlyStopping("score", patience=9, divergence_threshold=0.7))
    fit("at the end", EarlyStopping("by_epoch", patience=1, check_on_train_epoch_end=True), val_check_interval=0.5)
try:
    fit("strict", EarlyStopping("absent"))
except RuntimeError:
    probe.note("strict", "RuntimeError")
