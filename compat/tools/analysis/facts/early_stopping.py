"""When Lightning 2's `EarlyStopping` ends a fit in the same epoch as the release's."""

from __future__ import annotations

from typing import Any

from compat.releases import Release
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import CannotRewrite


def counts_twice(release: Release) -> bool:
    """After validation, and again after the epoch. So half the patience is the same."""
    return "count_patience" in release.after_batch


def require_same_epoch(trainer: Trainer, patience: Any) -> None:
    """`patience` is that of Lightning 2."""
    release = trainer.project.release
    is_listed = release.monitor_calls == "listed"
    if release.early_stop_delay:
        raise CannotRewrite(
            f"Release {release.version} stopped early, but passed over the first {release.early_stop_delay} epochs. "
            "Lightning 2 counts them. To train to the end instead, pass early_stop_callback=None"
        )
    if may_stop_too_soon(trainer, patience) and not can_forget(trainer):
        raise CannotRewrite(
            "Lightning 2 remembers an early stop that comes before min_epochs or min_steps; the release did not"
        )
    if not is_listed and (trainer.sets("val_check_interval") or trainer.sets("check_val_every_n_epoch")):
        raise CannotRewrite("Patience was counted in epochs, and is now counted in validations. Convert it")
    never_stops = release.early_stop_needs_validation or (is_listed and release.early_stop_on_training == "never")
    if trainer.modules and not trainer.validates and (never_stops or _checks_only_in_validation(release)):
        raise CannotRewrite("Without validation this release never stopped early. Lightning 2 does")


def _checks_only_in_validation(release: Release) -> bool:
    checks_training = (
        release.early_stop_falls_back_on_training != "never" or release.early_stop_timing_is_chosen != "never"
    )
    return release.has_v1_monitors and not (checks_training or "offer_early_stopping" in release.after_epoch)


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
    return (trainer.sets("min_epochs") and least != 0 and not is_out_of_reach) or trainer.sets("min_steps")


def can_forget(trainer: Trainer) -> bool:
    """Taking the stop back as each epoch starts gives what the release did."""
    release = trainer.project.release
    is_forgotten = release.monitor_calls == "listed" and not release.stop_waits_for_minimum
    is_forgotten = is_forgotten and release.has_v1_monitors and not release.early_stop_cuts_epochs
    return is_forgotten and bool(trainer.modules) and not trainer.sets("val_check_interval")


def checks_after_validation(trainer: Trainer) -> bool:
    """`max_steps` may end the first epoch before its validation, and a check at the epoch's end would then fail."""
    return (
        trainer.validates
        and trainer.may_set("max_steps")
        and trainer.project.release.checkpoint_timing_is_chosen == "never"
    )
