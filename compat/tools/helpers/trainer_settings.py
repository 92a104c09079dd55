"""Callbacks that do what some of the old Trainer's arguments did."""

import os
import random
from collections.abc import Callable
from typing import Any

import lightning.pytorch as pl
import torch


class StopOnNaN(pl.Callback):
    """Raises as soon as the loss or a weight is not finite, as `terminate_on_nan` did."""

    def __init__(self, enabled: bool | None = True) -> None:
        self.enabled = enabled

    def on_before_backward(self, trainer: pl.Trainer, pl_module: pl.LightningModule, loss: torch.Tensor) -> None:
        if not self.enabled:
            return
        if not loss.isfinite().all():
            raise ValueError(f"The loss is {loss}, so training stops. Check the data and the learning rate.")
        for name, parameter in pl_module.named_parameters():
            if not parameter.isfinite().all():
                raise ValueError(f"The parameter `{name}` holds NaN or infinity.")


class LogGradientNorms(pl.Callback):
    """Logs the gradients' norms of that order under their old names, as `track_grad_norm` did. -1 turns it off."""

    def __init__(self, order: float | str, separator: str = "/", places: int = 4, on_epoch: bool = True) -> None:
        self.order, self.separator, self.places, self.on_epoch = float(order), separator, places, on_epoch

    def on_before_optimizer_step(self, trainer: pl.Trainer, pl_module: pl.LightningModule, optimizer: Any) -> None:
        if self.order > 0:
            norms = pl.utilities.grad_norm(pl_module, self.order, self.separator)
            rounded = {name: round(float(norm), self.places) for name, norm in norms.items()}
            pl_module.log_dict(rounded, on_step=True, on_epoch=self.on_epoch, batch_size=1)


def change_loaders(loop: Any, name: str, change: Callable[[Any], Any]) -> None:
    """Pass whatever one of the Trainer's loops loads through `change`. Lightning has no public hook for that."""
    source = loop._data_source
    changes = vars(source).setdefault("changes", {})
    changes[name] = change  # by name, so that a second fit does not apply it twice

    def load() -> Any:
        loaders = type(source).dataloader(source)
        for each in changes.values():
            loaders = each(loaders)
        return loaders

    source.dataloader = load


class EndWithShortestLoader(pl.Callback):
    """Ends an epoch with the shortest of several training loaders, as `multiple_trainloader_mode="min_size"` did."""

    def __init__(self, mode: Any = "min_size") -> None:
        self.mode = mode

    def setup(self, trainer: pl.Trainer, pl_module: pl.LightningModule, stage: str) -> None:
        change_loaders(trainer.fit_loop, "combine", self.combined)

    def combined(self, own: Any) -> Any:
        return own if isinstance(own, pl.utilities.CombinedLoader) else pl.utilities.CombinedLoader(own, self.mode)


def without_shuffling(loader: Any) -> Any:
    if isinstance(loader, pl.utilities.CombinedLoader):
        return pl.utilities.CombinedLoader(without_shuffling(loader.iterables), loader._mode)
    if isinstance(loader, list | tuple):
        return [without_shuffling(each) for each in loader]
    if isinstance(loader, dict):
        return {name: without_shuffling(each) for name, each in loader.items()}
    if not isinstance(getattr(loader, "sampler", None), torch.utils.data.RandomSampler):
        return loader
    kept = ("batch_size", "num_workers", "collate_fn", "pin_memory", "drop_last", "worker_init_fn", "generator")
    return torch.utils.data.DataLoader(loader.dataset, **{name: getattr(loader, name) for name in kept})


class Overfit(pl.Callback):
    """Trains on a few batches, as the old `overfit_batches` did. Lightning 2's argument evaluates on other data.

    `evaluates_on` is the "training" data, each evaluation's "own" data, or "nothing" for no validation. With
    `in_dev_runs`, `fast_dev_run` trains on all of those batches too.
    """

    def __init__(
        self, batches: float | None, evaluates_on: str = "training", shuffles: bool = False, in_dev_runs: bool = False
    ) -> None:
        self.batches = int(batches) if batches and batches > 1 else batches
        self.evaluates_on, self.shuffles, self.in_dev_runs = evaluates_on, shuffles, in_dev_runs
        self.training_source: Any = None

    def setup(self, trainer: pl.Trainer, pl_module: pl.LightningModule, stage: str) -> None:
        if not self.batches:
            return
        trainer.limit_train_batches = self.batches
        if self.in_dev_runs and vars(trainer)["fast_dev_run"]:
            trainer.fit_loop.epoch_loop.max_steps = -1
        if self.evaluates_on == "nothing":
            trainer.limit_val_batches = 0
        else:
            trainer.limit_val_batches = trainer.limit_test_batches = self.batches
        if not self.shuffles:
            change_loaders(trainer.fit_loop, "overfit", without_shuffling)
            if trainer.world_size > 1:  # only this keeps Lightning's DistributedSampler from shuffling
                vars(trainer)["overfit_batches"] = self.batches
        source = trainer.fit_loop._data_source
        if source.is_defined():  # a later test no longer knows the loader that `fit` was given
            self.training_source = type(source)(source.instance, source.name)
        if self.evaluates_on == "training" and self.training_source is not None:
            for loop in trainer.fit_loop.epoch_loop.val_loop, trainer.validate_loop, trainer.test_loop:
                change_loaders(loop, "overfit", self.training_loaders)

    def training_loaders(self, own: Any) -> Any:
        loader = self.training_source.dataloader()
        if self.shuffles:
            return loader
        return [without_shuffling(loader)] * len(own) if isinstance(own, list | tuple) else without_shuffling(loader)


def seed_or_random(seed: int | None = None) -> int:
    """Without a seed, `seed_everything` drew one. Lightning 2 takes 0, which would make all such runs alike."""
    return int(os.environ.get("PL_GLOBAL_SEED") or random.randrange(2**32)) if seed is None else seed
