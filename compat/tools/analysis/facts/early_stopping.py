"""When Lightning 2's `EarlyStopping` ends a fit in the same epoch as the release's."""

from __future__ import annotations

from typing import Any

from compat.releases import Release
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import CannotRewrite


def counts_twice(release: Release) -> bool:
    """After validation, and again after the epoch. So half the patience is the same."""
    return "count_patience" in release.after_batch


def counts_otherwise(trainer: Trainer, patience: Any) -> bool:
    """The old loop asked after each epoch, and that is no longer the same as a check after each validation."""
    release = trainer.project.release
    if release.monitor_calls == "listed":
        return False
    settings = ("val_check_interval", "check_val_every_n_epoch", "min_epochs", "min_steps")
    is_impatient = counts_twice(release) and not (isinstance(patience, int) and patience >= 2)
    return (
        bool(release.early_stop_delay) or is_impatient or any(map(trainer.may_set, settings)) or not trainer.validates
    )


def require_same_epoch(trainer: Trainer, patience: Any) -> None:
    """For a release that had the callback among `callbacks`. `patience` is that of Lightning 2."""
    release = trainer.project.release
    if release.monitor_calls != "listed":
        return
    if may_stop_too_soon(trainer, patience) and not can_forget(trainer):
        raise CannotRewrite(
            f"In Lightning {release.version}, an early stop that came before min_epochs or min_steps was forgotten, or "
            "cut the later epochs short. Lightning 2 trains whole epochs up to the minimum, and then stops. "
            "Remove the minimum, or raise `patience` above it"
        )
    if trainer.modules and not trainer.validates and not stops_without_validation(release):
        raise CannotRewrite(
            f"Without validation, Lightning {release.version} never stopped early, and Lightning 2 does. "
            "Remove the EarlyStopping to train as before"
        )


def stops_without_validation(release: Release) -> bool:
    if not release.has_v1_monitors:
        return release.early_stop_on_training != "never"
    checks_training = (
        release.early_stop_falls_back_on_training != "never" or release.early_stop_timing_is_chosen != "never"
    )
    return checks_training or "offer_early_stopping" in release.after_epoch


def may_stop_too_soon(trainer: Trainer, patience: Any) -> bool:
    """Before `min_epochs` or `min_steps`, in a release that did not then wait as Lightning 2 does."""
    project, least = trainer.project, trainer.value("min_epochs")
    if project.release.stop_waits_for_minimum:
        return False
    is_out_of_reach = (
        project.release.monitor_calls == "listed"
        and isinstance(least, int)
        and isinstance(patience, int)
        and least <= patience + 1
        and not trainer.sets("val_check_interval")
    )
    sets = trainer.may_set if can_forget(trainer) else trainer.sets  # a mere flag is no ground for a TODO
    return (sets("min_epochs") and least != 0 and not is_out_of_reach) or sets("min_steps")


def can_forget(trainer: Trainer) -> bool:
    """Taking the stop back as each epoch starts gives what the release did."""
    release = trainer.project.release
    is_forgotten = release.monitor_calls == "listed" and not release.stop_waits_for_minimum
    is_forgotten = is_forgotten and not release.early_stop_cuts_epochs
    return is_forgotten and bool(trainer.modules) and not trainer.sets("val_check_interval")


def checks_after_validation(trainer: Trainer) -> bool:
    """`max_steps` may end the first epoch before its validation, and a check at the epoch's end would then fail."""
    return (
        trainer.validates
        and trainer.may_set("max_steps")
        and trainer.project.release.checkpoint_timing_is_chosen == "never"
    )
