"""An old checkpoint in, a new one out. Nothing here touches the disk."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compat.checkpoints.upgrade import callbacks, counters, schedulers
from compat.checkpoints.upgrade.plain_values import entries_of, plain
from compat.releases import Release

# The layout that is written. Lightning applies its own migrations to a file from an earlier version than its own.
_LAYOUT = "2.0.0"
_HYPERPARAMETER_KEYS = ("hparams", "module_arguments", "hyper_parameters")  # oldest first


@dataclass(frozen=True)
class Choices:
    """The user's answers to what the file does not record."""

    release: Release | None = None
    global_step: int | None = None
    step_schedulers: bool = False
    monitors: callbacks.Monitors = field(default_factory=callbacks.Monitors)


@dataclass(frozen=True)
class Upgraded:
    checkpoint: dict[str, Any]
    outcome: str
    notes: list[str]  # each assumption, and whatever could not be carried over


def upgrade(checkpoint: dict[str, Any], choices: Choices, old: Path, new: Path) -> Upgraded:
    """`checkpoint` was read from `old`, and the result is meant for `new`."""
    notes: list[str] = []
    if counters.goes_by_loops(checkpoint):
        return _upgrade_recent(checkpoint, choices, notes)
    has_counters = "epoch" in checkpoint and "global_step" in checkpoint
    release = (choices.release or counters.writer_of(checkpoint, old.name, notes)) if has_counters else None

    upgraded = dict(checkpoint)
    _move_hyperparameters(upgraded)
    if states := callbacks.take_states(upgraded):
        upgraded["callbacks"] = callbacks.rekeyed(states, choices.monitors, old, new, notes)
    upgraded.pop("loops", None)  # of fault-tolerant training in 1.4 and 1.5
    _settle_optimization(upgraded, notes)
    upgraded.pop(counters.MISSPELT_VERSION_KEY, None)
    upgraded[counters.VERSION_KEY] = _LAYOUT
    upgraded = plain(upgraded, notes)

    outcome = "It holds weights but no training state, so it loads with load_from_checkpoint but cannot resume a fit."
    if release is None:
        upgraded.pop("optimizer_states", None)  # with them, Lightning 2 would resume at epoch 0 and say nothing
        return Upgraded(upgraded, outcome, notes)
    progress = counters.progress_of(upgraded, release, choices.global_step, notes)
    upgraded.update(epoch=max(progress.epochs - 1, 0), global_step=progress.steps, loops=counters.loop_state(progress))
    if "optimizer_states" in upgraded:
        upgraded.setdefault("lr_schedulers", [])
        # Up to 0.6 a resumed run trained the saved epoch again, and so came to its scheduler step. [oldfile_resume]
        takes_step = choices.step_schedulers or not release.saved_counters_lead
        schedulers.settle_missed_steps(upgraded, progress, release, takes_step, notes)
        outcome = f"Lightning 2 resumes from it at epoch {progress.epochs}, step {progress.steps}."
    return Upgraded(upgraded, outcome, notes)


def _upgrade_recent(checkpoint: dict[str, Any], choices: Choices, notes: list[str]) -> Upgraded:
    """From 1.6 on a file holds the state of the loops, and Lightning's own migrations get it right."""
    from lightning.pytorch.utilities.migration.utils import migrate_checkpoint

    if choices != Choices():
        notes.append(
            "The options had no effect, since a file from Lightning 1.6 or later records its own counters and "
            "the metrics that its callbacks monitor."
        )
    upgraded, _ = migrate_checkpoint(dict(checkpoint))
    _move_hyperparameters(upgraded)
    _settle_optimization(upgraded, notes)
    counters.count_steps_both_ways(upgraded)
    for state in upgraded.get("callbacks", {}).values():
        if isinstance(state, dict) and state.get("scheduler_state"):  # StochasticWeightAveraging's
            state["scheduler_state"] = schedulers.for_todays_torch(state["scheduler_state"])
    return Upgraded(plain(upgraded, notes), "Its epoch and step were already in Lightning 2's form.", notes)


def _settle_optimization(checkpoint: dict[str, Any], notes: list[str]) -> None:
    if "lr_schedulers" in checkpoint:
        checkpoint["lr_schedulers"] = [schedulers.for_todays_torch(state) for state in checkpoint["lr_schedulers"]]
    for plugin in ("NativeMixedPrecisionPlugin", "MixedPrecisionPlugin"):
        if plugin in checkpoint:
            checkpoint["native_amp_scaling_state"] = checkpoint.pop(plugin)
    if [checkpoint.pop(key) for key in ("amp_scaling_state", "ApexMixedPrecisionPlugin") if key in checkpoint]:
        notes.append(
            "Apex's loss scale is left out, since Lightning 2 does not support Apex. "
            "A resumed 16-bit fit starts from torch's default loss scale, and adjusts it."
        )


def _move_hyperparameters(checkpoint: dict[str, Any]) -> None:
    if "hparams" in checkpoint:
        checkpoint.setdefault("hparams_name", "hparams")  # used only if the constructor has that parameter
    saved = [checkpoint.pop(key) for key in _HYPERPARAMETER_KEYS if key in checkpoint]
    checkpoint.pop("hparams_type", None)
    checkpoint.pop("datamodule_hparams_type", None)
    if saved:
        checkpoint["hyper_parameters"] = {name: v for each in saved for name, v in entries_of(each or {}).items()}
        # For any text here, Lightning 2 makes a dict that also reads by attribute, as old constructors expect.
        checkpoint["hparams_type"] = "AttributeDict"
