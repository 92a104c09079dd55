"""When Lightning 2's `EarlyStopping` ends a fit in the same epoch as the release's."""

from __future__ import annotations

from typing import Any

from compat.releases import Release
from compat.tools.migrate.facts.trainers import Trainer
from compat.tools.migrate.syntax import UNKNOWN, Unsure


def counts_twice(release: Release) -> bool:
    """After validation, and again after the epoch. So half the patience is the same."""
    return "count_patience" in release.after_batch


def require_same_epoch(trainer: Trainer, patience: Any) -> None:
    """`patience` is that of Lightning 2."""
    release = trainer.project.release
    is_listed = release.monitor_calls == "listed"
    if release.early_stop_delay:
        raise Unsure(
            f"Release {release.version} stopped early, but passed over the first {release.early_stop_delay} epochs. "
            "Lightning 2 counts them. To train to the end instead, pass early_stop_callback=None"
        )
    least = trainer.value("min_epochs")
    is_out_of_reach = is_listed and UNKNOWN not in (least, patience) and least <= patience + 1
    is_out_of_reach = is_out_of_reach and not trainer.sets("val_check_interval")
    if (trainer.sets("min_epochs") and least != 0 and not is_out_of_reach) or trainer.sets("min_steps"):
        raise Unsure(
            "Lightning 2 remembers an early stop that comes before min_epochs or min_steps; the release did not"
        )
    if not is_listed and (trainer.sets("val_check_interval") or trainer.sets("check_val_every_n_epoch")):
        raise Unsure("Patience was counted in epochs, and is now counted in validations. Convert it")
    if (
        trainer.modules
        and not trainer.validates
        and (release.early_stop_needs_validation or (is_listed and release.early_stop_on_training == "never"))
    ):
        raise Unsure("Without validation this release never stopped early. Lightning 2 does")


def checks_after_validation(trainer: Trainer) -> bool:
    """`max_steps` may end the first epoch before its validation, and a check at the epoch's end would then fail."""
    return trainer.validates and trainer.may_set("max_steps")
