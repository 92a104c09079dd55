"""What callbacks ask of the Trainer to tell whether it is time to act."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer import Trainer


def validates_once_an_epoch(trainer: Trainer) -> bool:
    """Whether there is one validation an epoch. As in the releases, an interval of 1 batch is mistaken for 1.0."""
    in_each_epoch = trainer.check_val_every_n_epoch == 1 or not active_release().monitor_timing_heeds_validation_period
    return trainer.val_check_interval == 1 and in_each_epoch


def is_outside_training(trainer: Trainer) -> bool:
    return not trainer._is_fitting or trainer.running_sanity_check


def is_dry_run(trainer: Trainer) -> bool:
    return bool(trainer.fast_dev_run) and active_release().fast_dev_run_is_dry


def should_log_step(trainer: Trainer) -> bool:
    return (trainer._counters.accumulated_steps + 1) % trainer.row_log_interval == 0 or trainer.should_stop
