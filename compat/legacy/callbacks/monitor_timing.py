"""What both monitors ask of the trainer before they act."""

from __future__ import annotations

from typing import Any

from compat.errors import MisconfigurationException
from compat.legacy.callbacks import scores
from compat.legacy.callbacks.monitor_overrides import habits
from compat.releases import active_release


def direction(mode: str, monitor: str | None) -> str:
    allowed = ("min", "max", "auto") if habits().monitors_guess_mode else ("min", "max")
    if mode not in allowed and habits().monitors_refuse_unknown_mode:
        raise MisconfigurationException(f"mode is {mode!r}. Give {' or '.join(map(repr, allowed))}.")
    name = monitor or ""
    return scores.direction(mode, maximises_unasked="acc" in name or name.startswith("fmeasure"))


def validates_once_an_epoch(trainer: Any) -> bool:
    """As in the releases, an interval of one batch passes for the share 1.0."""
    in_each_epoch = trainer.check_val_every_n_epoch == 1 or not habits().monitor_timing_heeds_validation_period
    return bool(trainer.val_check_interval == 1 and in_each_epoch)


def is_outside_training(trainer: Any) -> bool:
    return bool(not trainer._is_fitting or trainer.running_sanity_check)


def is_dry_run(trainer: Any) -> bool:
    return bool(trainer.fast_dev_run) and active_release().fast_dev_run_is_dry
