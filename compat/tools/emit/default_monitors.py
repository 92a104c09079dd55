"""The checkpoint and the early stop that a Trainer made for itself."""

from __future__ import annotations

from typing import NamedTuple

from compat.releases.behaviour.early_stopping import DEFAULT_STOP_PATIENCE
from compat.tools.analysis.facts.checkpoints import (
    checks_between_steps,
    is_always_there,
    may_save_unvalidated,
    timing_matters,
)
from compat.tools.analysis.facts.early_stopping import checks_after_validation, counts_otherwise, counts_twice
from compat.tools.analysis.facts.metrics import logged_by
from compat.tools.analysis.facts.monitors import default_checkpoint_monitor, passes_over_validations, stopping_monitor
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import quoted, texts_in
from compat.tools.editing.job import Job
from compat.tools.emit.monitor_classes import CHECKPOINT, EARLY_STOPPING


class Default(NamedTuple):
    """`name` is that of one of Lightning's callbacks, or of one of `monitor_classes`."""

    name: str
    arguments: list[str]
    monitor: str | None
    is_lost: bool = False  # it ranked by a metric that the migrated module does not give it

    @property
    def is_stock(self) -> bool:
        return self.name not in (CHECKPOINT, EARLY_STOPPING)

    def code(self) -> str:
        return f"{'pl.callbacks.' * self.is_stock}{self.name}({', '.join(self.arguments)})"


def default_checkpoint(job: Job, trainer: Trainer, folder: str | None) -> Default:
    project, release, monitor = job.project, job.release, default_checkpoint_monitor(trainer)
    modules = trainer.modules
    logged = [logged_by(project, [cls]) for cls in modules]
    steps = [step for cls in modules for step in cls.definitions("validation_step")]
    is_stale = monitor == "checkpoint_on" and trainer.validates  # the mean of the epoch before
    may_be_implied = bool(release.implied_monitors) and any(each.may_hold(monitor or "val_loss") for each in logged)
    if monitor is None and release.returned_dicts_reach_callbacks and any("val_loss" in texts_in(x) for x in steps):
        monitor = "val_loss"  # the last batch's, which only a returned dict gave
    is_logged = bool(logged) and all(monitor in each.names for each in logged)
    trainers = [trainer] * release.checkpoint_requires_monitor  # earlier, a fit without validation saved nothing
    is_sure = is_logged and is_always_there(project, trainers, modules, monitor or "")
    is_early = timing_matters(project, modules, monitor)
    ranking = [f"monitor={quoted(monitor)}"] * (monitor is not None)
    is_sure = is_sure and not may_save_unvalidated(trainer, monitor)
    is_ranked_otherwise = may_be_implied and (not is_sure or passes_over_validations(trainer) or is_early)
    is_between_steps = checks_between_steps(trainer) and (may_be_implied or monitor is None)
    if (is_ranked_otherwise or is_between_steps) and not is_stale:
        names = release.signatures["ModelCheckpoint"].names
        place = [f"{'dirpath' if 'dirpath' in names else 'filepath'}={folder}"] * (folder is not None)
        best = ["save_best_only=True"] * ("save_best_only" in names)
        return Default(CHECKPOINT, [*place, *ranking * (not release.checkpoint_requires_monitor), *best], monitor)
    place = [f"dirpath={folder}"] * (folder is not None) + ['filename="{epoch}"'] * (not release.has_v1_monitors)
    is_lost = monitor is not None and (is_stale or not is_logged)
    return Default("ModelCheckpoint", place + ranking * (not is_lost), monitor, is_lost)


def default_stop(job: Job, trainer: Trainer, *, is_unsure: bool = False) -> Default:
    """With `is_unsure`, the Trainer may have settings that the text does not show."""
    project, release = job.project, job.release
    monitor = stopping_monitor(project, trainer.modules, release.default_early_stop_monitor)
    is_lost = not all(logged_by(project, [cls]).may_hold(monitor) for cls in trainer.modules)
    patience, watched = DEFAULT_STOP_PATIENCE, f"monitor={quoted(monitor)}"
    if counts_otherwise(trainer, patience) or (release.monitor_calls != "listed" and (is_unsure or is_lost)):
        is_mentioned = any(monitor in texts_in(each.node) for cls in trainer.modules for each in cls.lineage())
        return Default(EARLY_STOPPING, [watched, f"patience={patience}"], monitor, is_lost and is_mentioned)
    arguments = [watched, f"patience={patience // (1 + counts_twice(release))}"]
    arguments += ["check_on_train_epoch_end=False"] * checks_after_validation(trainer)
    arguments += ["check_finite=False"] * (not release.early_stop_checks_finite)
    return Default("EarlyStopping", arguments, monitor, is_lost)
