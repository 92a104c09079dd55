"""How `save_hyperparameters` and data modules differ between releases."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span


@dataclass(frozen=True, kw_only=True)
class HparamsHabits:
    can_be_assigned: bool
    # Whose arguments are saved: the calling constructor's, or those of the constructors around it too, which win.
    # That takes in an object that builds the module: any, or later only another module or data module.
    saved_from: Literal["caller", "any_constructors", "module_constructors"]
    logged_unasked: bool  # without a call of `save_hyperparameters`
    include_datamodules: bool
    file_adds_on_gpu: bool
    # Which constructors `load_from_checkpoint` kept saved values from, that only their `**kwargs` would take.
    # That lost them, so it is not reproduced.
    lost_open_keywords: Literal["none", "all", "without_other_parameters"]
    missing_weights_are_reported: bool

    # "by_trainer": the Trainer skips a hook that has run. "always": so does the script's own second call.
    datamodule_hooks_run_once: Literal["by_trainer", "always", "never"]
    datamodule_prepares_on_first_rank: bool
    datamodule_is_torn_down: bool
    from_datasets_parameters: tuple[str, ...]


@cache
def hparams_habits(release: Release) -> HparamsHabits:
    def since(version: str) -> bool:
        return release in Span(since=version)

    splits = ("train", "val", "test", "predict") if since("1.7.0") else ("train", "val", "test")
    return HparamsHabits(
        can_be_assigned=not since("1.3.0"),
        saved_from="module_constructors" if since("1.7.0") else "any_constructors" if since("1.5.0") else "caller",
        logged_unasked=not since("1.5.7"),
        include_datamodules=since("1.4.0"),
        file_adds_on_gpu=not since("1.7.0"),
        lost_open_keywords=(
            "none"
            if release not in Span("0.8.0", "0.10.0")
            else "without_other_parameters"
            if since("0.8.2")
            else "all"
        ),
        missing_weights_are_reported=since("1.5.0"),
        datamodule_hooks_run_once="never" if since("1.6.0") else "always" if since("1.3.0") else "by_trainer",
        datamodule_prepares_on_first_rank=not since("1.3.0"),
        datamodule_is_torn_down=since("1.3.0"),
        from_datasets_parameters=(*(f"{split}_dataset" for split in splits), "batch_size", "num_workers"),
    )
