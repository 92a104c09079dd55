"""Attributes that the early Trainers kept themselves, and that scripts still read."""

from __future__ import annotations

import math
from typing import Any

from tqdm.auto import tqdm

from compat.legacy.renamed import also_named
from compat.legacy.trainer.reporting import Reporting
from compat.loop.data.loading import evaluation_limits


def _bar(name: str) -> Any:
    """Where no such bar is drawn, a silent one takes the script's calls."""

    def read(trainer: Any) -> Any:
        bar = getattr(trainer.progress_bar_callback, name, None)
        return tqdm(disable=True) if bar is None else bar

    return property(read)


class FormerAttributes(Reporting):
    progress_bar_callback: Any

    split_nb = also_named("split_idx")
    main_progress_bar = _bar("main_progress_bar")
    val_progress_bar = _bar("val_progress_bar")
    test_progress_bar = _bar("test_progress_bar")

    @property
    def show_progress_bar(self) -> bool:
        return self.progress_bar_callback is not None and getattr(self.progress_bar_callback, "is_enabled", True)

    @show_progress_bar.setter
    def show_progress_bar(self, shown: bool) -> None:
        if self.progress_bar_callback is not None:
            (self.progress_bar_callback.enable if shown else self.progress_bar_callback.disable)()

    @property
    def total_batches(self) -> float:
        """Those of the current epoch, with its validations."""
        training = self.num_training_batches
        if training == math.inf or (self.current_epoch + 1) % (self.check_val_every_n_epoch or 1):
            return training
        pooled = self.num_val_batches
        each = sum(evaluation_limits(self, "val")) if isinstance(pooled, list) else pooled
        return training + each * (training // self.val_check_batch)

    def get_train_dataloader(self) -> Any:
        return self.train_dataloader

    def get_val_dataloaders(self) -> Any:
        return self.val_dataloaders

    def get_test_dataloaders(self) -> Any:
        return self.test_dataloaders
