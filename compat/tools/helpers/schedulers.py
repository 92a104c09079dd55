"""When the old releases stepped a scheduler, and what it followed. `emit/loop_switches.py` sets the switches."""

# ruff: noqa: RET505, SIM102 (each switch has an `if` of its own)

from collections.abc import Mapping
from typing import Any

import lightning.pytorch as pl
from torch.optim.lr_scheduler import ReduceLROnPlateau

NEEDS_VALIDATION = NEEDS_ONE_VALIDATION = LISTED_NEED_VALIDATION = False


def epoch_steps_schedulers(trainer: pl.Trainer, are_in_dicts: bool = False) -> bool:
    """Whether the old Lightning stepped schedulers after this epoch. It tied that to the epoch's validation."""
    validates = trainer.enable_validation and (trainer.current_epoch + 1) % (trainer.check_val_every_n_epoch or 1) == 0
    if LISTED_NEED_VALIDATION:
        if are_in_dicts:  # those that `configure_optimizers` returns in a list of dicts
            batches, interval = trainer.num_training_batches, trainer.val_check_batch or 1
            return validates and (batches == interval or batches % interval == 0)
    if NEEDS_ONE_VALIDATION:
        validates = validates and trainer.val_check_batch == trainer.num_training_batches
    if NEEDS_VALIDATION:
        return validates or not trainer.enable_validation
    else:
        return True


def scheduler_is_due(trainer: pl.Trainer, scheduler: Any, are_in_dicts: bool = False) -> bool:
    """False for a scheduler that steps by the epoch, if this epoch did not step it."""
    by_step = any(each.scheduler is scheduler and each.interval == "step" for each in trainer.lr_scheduler_configs)
    return by_step or epoch_steps_schedulers(trainer, are_in_dicts)


def with_monitor(configured: Any, monitor: str) -> Any:
    """Name the metric of each ReduceLROnPlateau in `configured` that has none. Lightning 2 has no default."""
    if isinstance(configured, ReduceLROnPlateau):
        return {"scheduler": configured, "monitor": monitor}
    if isinstance(configured, list | tuple):
        return [with_monitor(each, monitor) for each in configured]
    if isinstance(configured, Mapping) and "lr_scheduler" in configured:
        return {**configured, "lr_scheduler": with_monitor(configured["lr_scheduler"], monitor)}
    if isinstance(configured, Mapping) and isinstance(configured.get("scheduler"), ReduceLROnPlateau):
        return {"monitor": monitor, **configured}
    return configured
