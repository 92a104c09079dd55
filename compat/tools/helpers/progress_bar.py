"""The running loss, and a module's own entries in the progress bar."""

import collections
import functools
from typing import Any

import lightning.pytorch as pl
import torch


class RunningLoss(pl.Callback):
    """Keeps the losses of the latest training batches."""

    def __init__(self, window: int) -> None:
        self.losses: collections.deque[torch.Tensor] = collections.deque(maxlen=window)

    def on_train_batch_end(self, trainer: pl.Trainer, pl_module: Any, outputs: Any, *_: Any, **__: Any) -> None:
        if outputs and outputs.get("loss") is not None:
            self.losses.append(outputs["loss"].detach() * trainer.accumulate_grad_batches)

    def mean(self) -> torch.Tensor | None:
        return torch.stack(list(self.losses)).mean() if self.losses else None

    def last(self) -> torch.Tensor | None:
        return self.losses[-1] if self.losses else None


def running_loss(trainer: pl.Trainer, window: int = 20) -> RunningLoss:
    """The Trainer's `RunningLoss`. The first call adds it, so make one before training starts."""
    callbacks = vars(trainer)["callbacks"]
    if not any(isinstance(each, RunningLoss) for each in callbacks):
        callbacks.insert(0, RunningLoss(window))
    return next(each for each in callbacks if isinstance(each, RunningLoss))


def average_loss(trainer: pl.Trainer) -> float:
    mean = running_loss(trainer).mean()
    return float("nan") if mean is None else float(mean)


def standard_bar_entries(trainer: pl.Trainer) -> dict[str, Any]:
    """The running loss and the logger's version, as the progress bar used to show them."""
    version = {} if trainer.logger is None or trainer.logger.version is None else {"v_num": trainer.logger.version}
    return {"loss": f"{average_loss(trainer):.3f}", **version}


def _bar_metrics(method: str, trainer: pl.Trainer, pl_module: pl.LightningModule) -> dict[str, Any]:
    return {**getattr(pl_module, method)(), **trainer.progress_bar_metrics}


def show_in_bar(trainer: pl.Trainer, method: Any) -> None:
    """Have the progress bar show what this method of the module returns, in place of its standard entries."""
    if trainer.progress_bar_callback is not None:
        vars(trainer.progress_bar_callback)["get_metrics"] = functools.partial(_bar_metrics, method.__name__)
