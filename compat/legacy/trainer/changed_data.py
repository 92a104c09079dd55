"""Telling of a call whose new data its release would have ignored. We use that data, so the numbers differ."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from compat.diagnostics import warn_difference

_WORDS = {"train": "training", "val": "validation", "test": "test"}


def note_data(trainer: Any, model: Any, datamodule: Any, loaders: Mapping[str, Any]) -> None:
    """Call it while the Trainer still has the module and loaders of its last call."""
    if trainer.tuner.is_running:
        return
    for split in _WORDS:
        if split not in loaders:
            continue
        source = next((each for each in (loaders[split], datamodule) if each is not None), model)
        earlier = trainer._data_sources.get(split)
        if source is trainer._module and earlier is not None:
            continue  # nothing was given
        trainer._data_sources = {**trainer._data_sources, split: source}
        is_new = earlier is not None and source is not earlier
        if is_new and _release_kept(trainer, split, is_fit="train" in loaders, is_argument=source is loaders[split]):
            warn_difference(
                f"This call brings other {_WORDS[split]} data, and we use it. Release {trainer._release.version} could "
                "go on with the loader of the Trainer's earlier call instead, so its numbers may differ. "
                "With a new Trainer for each call they agree."
            )
        if is_new and split == "test":
            trainer.test_dataloaders = None


def _release_kept(trainer: Any, split: str, *, is_fit: bool, is_argument: bool) -> bool:
    release = trainer._release
    if split == "test":
        reloads_first = trainer.reload_dataloaders_every_epoch and release.reloads_evaluation == "before"
        return release.keeps_test_loaders and trainer.test_dataloaders is not None and not reloads_first
    held = trainer.train_dataloader if split == "train" else trainer.val_dataloaders
    if held is None or not release.second_fit_keeps_loaders or (is_argument and release.new_loaders_reset_cached_ones):
        return False
    if trainer.reload_dataloaders_every_epoch:
        return split == "train" and release.reloading_fit_keeps_loader  # for the first epoch
    sanity_check_reloads = is_fit and trainer.num_sanity_val_steps and not release.sanity_loads_after_its_hook
    return split in release.second_fit_keeps_loaders and not (split == "val" and sanity_check_reloads)
