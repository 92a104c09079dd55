"""A module small enough to work out by hand, and a quiet way to train it under any release."""

import inspect
import os
from collections import defaultdict
from pathlib import Path

import torch
from torch import nn
from torch.utils.data import DataLoader

from compat.legacy import LightningModule
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.loggers.base import LightningLoggerBase
from compat.legacy.trainer import Trainer
from compat.releases import active_release

RELEASES = ("0.4.9", "0.5.3.2", "0.6.0", "0.7.1", "0.7.6", "0.8.5", "0.9.0", "0.10.0", "1.0.8")
RATE = 0.125
BATCHES = 4


def since(release):
    return RELEASES[RELEASES.index(release) :]


def before(release):
    return RELEASES[: RELEASES.index(release)]


def ones(batches=BATCHES):
    return DataLoader(torch.ones(batches, 1))


class Slope(LightningModule):
    """The loss is the one weight, so each step lowers that by RATE. `seen` holds the epoch of each call."""

    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(()))
        self.seen = defaultdict(list)

    def forward(self, x):
        return self.weight * x

    def training_step(self, batch, batch_idx):
        self.seen["train"].append(self.current_epoch)
        loss = self(batch).mean()
        return {"loss": loss, "log": {"slope": loss}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=RATE)

    def train_dataloader(self):
        return ones()

    @property
    def steps(self):
        return -self.weight.item() / RATE


class Scored(Slope):
    """Validation gives `scores[epoch]` as `val_loss`, and the last of them ever after."""

    scores = (3.0, 1.0, 2.0)

    def validation_step(self, batch, batch_idx):
        self.seen["sanity" if self.trainer.running_sanity_check else "val"].append(self.current_epoch)
        return {"index": batch_idx}

    def validation_epoch_end(self, outputs):
        score = torch.tensor(self.scores[min(self.current_epoch, len(self.scores) - 1)])
        return {"val_loss": score}

    validation_end = validation_epoch_end

    def test_step(self, batch, batch_idx):
        self.seen["test"].append(self.current_epoch)

    def val_dataloader(self):
        return ones()

    def test_dataloader(self):
        return ones()


class Notebook(LightningLoggerBase):
    """A logger that keeps its rows, and counts how often it was told to save."""

    name, version, experiment = "notebook", 0, None

    def __init__(self):
        super().__init__()
        self.rows, self.saves = [], 0

    def log_metrics(self, metrics, step=None):
        self.rows.append(metrics)

    def log_hyperparams(self, params):
        self.params = params

    def save(self):
        super().save()
        self.saves += 1

    def column(self, name):
        return [row[name] for row in self.rows if name in row]


def quiet_trainer(kind=Trainer, /, **arguments):
    """One epoch with no files, bar or summary, unless `arguments` say otherwise."""
    quiet = {
        "max_epochs": 1,
        "logger": False,
        "checkpoint_callback": False,
        "early_stop_callback": False,
        "progress_bar_refresh_rate": 0,
        "weights_summary": None,
    }
    release = active_release()
    if release.ignores_unknown_trainer_arguments:
        quiet = {name: value for name, value in quiet.items() if name in release.signatures["Trainer"].names}
    return kind(**quiet | arguments)


def fitted(module=None, /, **arguments):
    module = Slope() if module is None else module
    quiet_trainer(**arguments).fit(module)
    return module


def files(folder="."):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def next_line():
    """The caller's file, and the line after the one that calls this."""
    caller = inspect.stack(0)[1]
    return caller.filename, caller.lineno + 1


def place_of(function):
    return function.__code__.co_filename, function.__code__.co_firstlineno


def keeping(count=1, kind=ModelCheckpoint, **options):
    os.makedirs("kept", exist_ok=True)
    return kind("kept", "val_loss", save_top_k=count, save_best_only=True, **options)


def steps_in(path):
    return Slope.load_from_checkpoint(path).steps


def steps_kept():
    return sorted(steps_in(Path("kept", name)) for name in files("kept"))
