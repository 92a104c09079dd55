"""What `self.log` did in some old releases, and no longer does."""

import collections.abc
import typing

import lightning.pytorch as pl
import torch


def _first_length(batch: typing.Any) -> int:
    while isinstance(batch, collections.abc.Iterable) and getattr(batch, "ndim", None) != 0:
        if isinstance(batch, str | torch.Tensor):
            return len(batch)
        batch = next(iter(batch.values() if isinstance(batch, dict) else batch), None)
    return 1


def weigh_by_first_item(module: pl.LightningModule, batch: typing.Any) -> None:
    """Set the default `batch_size` of `self.log` for this batch, as Lightning did before 1.6.

    It took the length of the batch's first item at any depth, even if that was a string, and 1 for other objects.
    Lightning 2 takes the length of the first tensor, and fails on a batch that has none.
    """
    results = module.trainer._results
    if results is not None:
        results.batch_size = _first_length(batch)


def log_bare_names(module: pl.LightningModule, suffix: str) -> None:
    """Log `name_step` or `name_epoch` under `name` too. Lightning 0.10 to 1.0.1 drew both on that one curve."""
    metrics = dict(module.trainer.callback_metrics)
    for name in metrics:
        if f"{name}_step" in metrics and name + suffix in metrics:
            module.log(name, metrics[name + suffix])


class LastBatchLog:
    """The module's `log` of Lightning 0.10 to 1.0.1.

    In an evaluation, callbacks and the progress bar get the mean of a value, but the logger gets the last batch's.
    """

    def __init__(self, module: pl.LightningModule) -> None:
        self.module = module

    def log(self, name: str, value: typing.Any, prog_bar: bool = False, **options: typing.Any) -> None:
        module, trainer = self.module, self.module.trainer
        is_for_logger = options.get("logger", True) and options.get("on_epoch") is not False
        if trainer.training or not is_for_logger or isinstance(value, torch.nn.Module):
            module.log(name, value, prog_bar, **options)
            return
        if options.get("on_step"):
            module.log(f"{name}_step", value, prog_bar, **{**options, "on_epoch": False})
        loop = trainer.test_loop if trainer.testing else trainer.fit_loop.epoch_loop.val_loop
        for each in [name, f"{name}_epoch"] if options.get("on_step") else [name]:
            # A test reports only what it logs, so its mean goes to the logger too.
            module.log(each, value, prog_bar, **{**options, "on_step": False, "logger": trainer.testing})
            for logger in module.loggers if loop.batch_progress.is_last_batch and not trainer.sanity_checking else ():
                logger.log_metrics({each: float(value)}, step=module.global_step)

    def log_dict(self, values: dict[str, typing.Any], prog_bar: bool = False, **options: typing.Any) -> None:
        for name, value in values.items():
            self.log(name, value, prog_bar, **options)
