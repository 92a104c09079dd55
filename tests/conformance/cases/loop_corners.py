# releases: 0.8.5 0.9.0 1.0.8
"""Corners of the loop, each in a fit of its own: ending an epoch early, rare schedules, and who sees which outputs."""
import probe
import pytorch_lightning as pl
import torch
from recorder import Recorder
from torch.nn import functional as F


class Base(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = probe.init(torch.nn.Linear(4, 1))

    def forward(self, x):
        return self.net(x)

    def loss(self, batch):
        return F.mse_loss(self(batch[0]), batch[1])

    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        return {"loss": loss, "log": {type(self).__name__: loss}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


class Validates(Base):
    def validation_step(self, batch, batch_idx):
        return {"val_loss": self.loss(batch)}

    def validation_epoch_end(self, outputs):
        probe.note(type(self).__name__ + " validated", [self.trainer.global_step, len(outputs)])
        return {"val_loss": torch.tensor(1.0)}

    def val_dataloader(self):
        return probe.loader(rows=4, seed=1)


def fit(model, **arguments):
    trainer = pl.Trainer(**dict(dict(max_epochs=2, logger=False, checkpoint_callback=False), **arguments))
    trainer.fit(model, probe.loader(rows=20))
    probe.weights(model, type(model).__name__ + " weights")
    return trainer


class EveryThirdStep(Base):
    def configure_optimizers(self):
        optimizer = super().configure_optimizers()
        halving = torch.optim.lr_scheduler.StepLR(optimizer, 1, gamma=0.5)
        return [optimizer], [{"scheduler": halving, "interval": "step", "frequency": 3}]


class StopsItself(Base):
    def training_step(self, batch, batch_idx):
        self.trainer.should_stop = batch_idx == 2
        return super().training_step(batch, batch_idx)


class Tests(Validates):
    def test_step(self, batch, batch_idx):
        return {"val_loss": self.loss(batch)}


fit(EveryThirdStep())
if probe.at_least("1.0.0"):  # 0.8.5 and 0.9.0 forgot what a step had set
    fit(StopsItself(), logger=Recorder(), log_every_n_steps=100)
fit(Base(), max_steps=2, accumulate_grad_batches=2)
fit(Base(), gradient_clip_val=-1)
fit(Validates(), val_check_interval=2, num_sanity_val_steps=3)
if not probe.at_least("0.10.0"):  # later ones cut each epoch that had to wait to one batch
    fit(Validates(), max_epochs=5, min_steps=14, callbacks=[pl.callbacks.EarlyStopping("val_loss", patience=1)])
tested = Tests()
fit(tested).test(tested, probe.loader(rows=8, seed=2))

if probe.RELEASE == "0.9.0":

    class Weighs(Base):
        def validation_step(self, batch, batch_idx):
            result = pl.EvalResult()
            result.log("error", self.loss(batch))
            return result

        def validation_epoch_end(self, outputs):
            probe.note("batch sizes", outputs.get_batch_sizes())
            return pl.EvalResult()

        def val_dataloader(self):
            return probe.loader(rows=6, seed=1)

    fit(Weighs(), num_sanity_val_steps=0)

if probe.at_least("1.0.0"):

    class Listens(Base):
        def training_step(self, batch, batch_idx):
            loss = self.loss(batch)
            self.log("error", loss, on_epoch=True)
            return loss

        def on_train_epoch_end(self, outputs):
            probe.note("heard", [[[split["minimize"] for split in batch] for batch in each] for each in outputs])

        def validation_step(self, batch, batch_idx):
            self.log("shown", self.loss(batch), prog_bar=True)

        def val_dataloader(self):
            return probe.loader(rows=4, seed=1)

    probe.note("bar", fit(Listens()).progress_bar_metrics["shown"])
