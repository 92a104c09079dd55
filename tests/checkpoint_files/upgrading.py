"""One model in the old style and in the new, and the runs that the upgrade's tests compare."""

import warnings
from pathlib import Path

import lightning.pytorch as modern
import torch
from conformance import probe
from torch.nn import functional as F
from torch.optim import lr_scheduler

from compat.cli import main

VAL_LOSS = [0.5, 0.7, *[0.8] * 9]  # as in the released files


def adam_and_halving(parameters):
    optimizer = torch.optim.Adam(parameters, lr=0.05)
    return [optimizer], [lr_scheduler.StepLR(optimizer, step_size=1, gamma=0.5)]


def sgd(parameters):
    return torch.optim.SGD(parameters, lr=0.05, momentum=0.9)


class Shared:
    def build(self, optimizers):
        self.net = probe.init(torch.nn.Linear(4, 1), seed=3)
        self.make_optimizers = optimizers

    def loss(self, batch):
        return F.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        return self.make_optimizers(list(self.parameters()))


class Ported(Shared, modern.LightningModule):
    def __init__(self, optimizers=adam_and_halving):
        super().__init__()
        self.build(optimizers)
        self.epoch_starts = []

    def on_train_epoch_start(self):
        rate = self.trainer.optimizers[0].param_groups[0]["lr"]
        self.epoch_starts.append([self.current_epoch, self.global_step, rate])

    def training_step(self, batch, batch_idx):
        return self.loss(batch)

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", VAL_LOSS[self.current_epoch])


def old_model(pl, optimizers=adam_and_halving, **hooks):
    class Old(Shared, pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.build(optimizers)

        def training_step(self, batch, batch_idx, optimizer_idx=0):
            return {"loss": self.loss(batch)}

        def validation_step(self, batch, batch_idx):
            return {}

        def validation_end(self, outputs):
            return {"val_loss": torch.tensor(-float(self.current_epoch))}  # so that the last file is the best

    if hasattr(pl, "EvalResult") or hasattr(pl, "LightningDataModule"):
        Old.validation_epoch_end = Old.validation_end
        del Old.validation_end
    for name, hook in hooks.items():
        setattr(Old, name, hook)
    return Old()


def old_fit(pl, module, **arguments):
    """Two epochs of three batches. Returns the Trainer."""
    Path("saved").mkdir(exist_ok=True)  # or 0.8 and 0.9 take it for the name of the file
    saver = pl.callbacks.ModelCheckpoint("saved/", monitor="val_loss")
    quiet = {"logger": False, "early_stop_callback": False, "progress_bar_refresh_rate": 0, "weights_summary": None}
    trainer = pl.Trainer(max_epochs=2, checkpoint_callback=saver, **quiet, **arguments)
    trainer.fit(module, probe.loader(), probe.loader(rows=4))
    return trainer


def stock_fit(module, checkpoint="new.ckpt", **arguments):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False, "accelerator": "cpu"}
    trainer = modern.Trainer(**{"max_epochs": 4, "enable_checkpointing": False, **quiet, **arguments})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        trainer.fit(module, probe.loader(), probe.loader(rows=4), ckpt_path=checkpoint, weights_only=True)
    return trainer


def upgrade(old, *options):
    assert main(["upgrade-checkpoint", str(old), "new.ckpt", *options]) == 0
    return torch.load("new.ckpt", weights_only=True)
