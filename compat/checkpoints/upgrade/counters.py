"""How far a run had got, from counters whose meaning changed between releases."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from compat.releases import Release, UnknownRelease, find_release

VERSION_KEY = "pytorch-lightning_version"
MISSPELT_VERSION_KEY = "pytorch-ligthning_version"  # as 0.8.1 wrote it

# For a file without a version: a key, and one of the releases that wrote it. The first that fits counts.
_TELLING_KEYS = {
    "callbacks": "1.0.8",
    "hyper_parameters": "0.8.5",
    "module_arguments": "0.8.5",
    "checkpoint_callback_best_model_score": "0.8.5",
    "hparams_type": "0.7.6",
    "hparams": "0.6.0",
}
_WITH_THE_SAME_KEYS = ("0.7.6", "0.6.0", "0.5.3.2", "0.4.9")


@dataclass(frozen=True)
class Progress:
    epochs: int  # the epochs that have ended
    batches: int  # the batches after which the optimizers stepped, which loggers use as their step
    steps: int  # the steps of all optimizers together, which is Lightning 2's `global_step`


def goes_by_loops(checkpoint: Mapping[str, Any]) -> bool:
    try:
        return "loops" in checkpoint and find_release(checkpoint.get(VERSION_KEY, "")).saves_loops
    except UnknownRelease:
        return True


def writer_of(checkpoint: Mapping[str, Any], file_name: str, notes: list[str]) -> Release:
    """The release that wrote the file, or another whose counters have the same meaning."""
    if version := checkpoint.get(VERSION_KEY, checkpoint.get(MISSPELT_VERSION_KEY)):
        try:
            return find_release(version)
        except UnknownRelease:  # a fork, or a development version
            return find_release("1.0.8")
    for key, version in _TELLING_KEYS.items():
        if key in checkpoint:
            return find_release(version)
    guess = _likeliest_writer(checkpoint, file_name)
    notes.append(
        f"The file does not say which release wrote it, so Lightning {guess.version} is assumed. Up to 0.6 a file "
        "holds the epoch that ended, and from 0.7 the next one, so a resumed fit may be one epoch off. "
        "If you know the release, name it with --release."
    )
    return guess


def _likeliest_writer(checkpoint: Mapping[str, Any], file_name: str) -> Release:
    named = re.search(r"epoch[=_](\d+)", file_name)
    own_counts = _optimizers_own_counts(checkpoint)

    def evidence(release: Release) -> tuple[bool, ...]:
        epochs, batches = _as_saved(checkpoint, release)
        return (
            epochs > 0,
            named is not None and int(named[1]) == epochs - 1 + release.checkpoint_first_epoch,
            batches in own_counts and batches % max(epochs, 1) == 0,
            # A file from `save_checkpoint` after a fit is one step ahead.
            batches - 1 in own_counts and (batches - 1) % max(epochs, 1) == 0,
            batches % max(epochs, 1) == 0,
        )

    return max((find_release(version) for version in _WITH_THE_SAME_KEYS), key=evidence)


def _as_saved(checkpoint: Mapping[str, Any], release: Release) -> tuple[int, int]:
    """The epochs and batches done. ModelCheckpoint saved before the epoch and its last batch were counted."""
    uncounted = 1 - release.saved_counters_lead
    counted_ahead = release.step_counts == "fetches"
    return int(checkpoint["epoch"]) + uncounted, int(checkpoint["global_step"]) + uncounted - counted_ahead


def _optimizers_own_counts(checkpoint: Mapping[str, Any]) -> list[int | None]:
    """The steps that each optimizer counted itself, as Adam does. None for one that does not count, such as SGD."""
    counts = []
    for optimizer in checkpoint.get("optimizer_states", ()):
        states = optimizer.get("state", {}).values()
        counts.append(
            max((int(each["step"]) for each in states if isinstance(each, dict) and "step" in each), default=None)
        )
    return counts


def progress_of(checkpoint: Mapping[str, Any], release: Release, steps: int | None, notes: list[str]) -> Progress:
    """`steps` is the user's own answer, if they gave one."""
    epochs, batches = _as_saved(checkpoint, release)
    if steps is None:
        steps = _optimizer_steps(checkpoint, release, notes.append)
    batches = min(batches, steps)
    if epochs and batches % epochs and "optimizer_states" in checkpoint:
        notes.append(
            f"{batches} steps do not divide into {epochs} epochs. If the file was saved within an epoch, the rest of "
            "that epoch is skipped. If the file's global_step is more than the optimizer steps that were made, "
            "give the true count with --global-step."
        )
    return Progress(epochs, batches, steps)


def _optimizer_steps(checkpoint: Mapping[str, Any], release: Release, note: Callable[[str], None]) -> int:
    epochs, batches = _as_saved(checkpoint, release)
    own = _optimizers_own_counts(checkpoint)
    if "native_amp_scaling_state" in checkpoint:  # the scaler skips steps that Lightning counts
        own = [None] * len(own)
    if len(own) > 1:
        steps = sum(batches if count is None else count for count in own)
        assumed = " This assumes that each optimizer stepped on every batch. If not, give the total with --global-step."
        note(
            f"Lightning 2's global_step adds up the steps of all {len(own)} optimizers, "
            f"so step {batches} becomes {steps}.{assumed if None in own else ''}"
        )
        return steps
    if not own or own[0] is None or own[0] == batches:
        return batches
    # global_step ran ahead by at most one an epoch and one after the fit. A wider gap means a replaced optimizer.
    if release.step_counts == "accumulated_steps" and batches - own[0] > epochs + 1:
        return batches
    note(
        f"Lightning 2's global_step is the number of optimizer steps, and the saved optimizer made {own[0]}. "
        f"So the file's step {checkpoint['global_step']} becomes {own[0]}."
    )
    return own[0]


def loop_state(progress: Progress) -> dict[str, Any]:
    """Lightning 2's `loops` between two epochs. It reads its counters from here alone."""

    def tracked(total: int, current: int, stages: str = "ready started processed completed") -> dict[str, Any]:
        return {"total": dict.fromkeys(stages.split(), total), "current": dict.fromkeys(stages.split(), current)}

    fit_loop = {
        "state_dict": {},
        "epoch_progress": tracked(progress.epochs, progress.epochs),
        "epoch_loop.state_dict": {"_batches_that_stepped": progress.batches},
        "epoch_loop.batch_progress": {**tracked(progress.batches, 0), "is_last_batch": False},
        "epoch_loop.automatic_optimization.optim_progress": {
            "optimizer": {
                "step": tracked(progress.steps, 0, "ready completed"),
                "zero_grad": tracked(progress.steps, 0, "ready started completed"),
            }
        },
        "epoch_loop.manual_optimization.optim_step_progress": tracked(progress.steps, 0, "ready completed"),
    }
    return {"fit_loop": fit_loop, "validate_loop": {}, "test_loop": {}, "predict_loop": {}}


def count_steps_both_ways(checkpoint: dict[str, Any]) -> None:
    """A module with several optimizers becomes a manual one in Lightning 2, which keeps a count for each kind."""
    fit_loop = checkpoint["loops"].get("fit_loop", {})
    both = loop_state(Progress(0, 0, checkpoint["global_step"]))["fit_loop"]
    automatic, manual = (key for key in both if "_optimization." in key)
    if not fit_loop.get(manual, {}).get("total", {}).get("completed"):
        fit_loop[manual] = both[manual]
    if not fit_loop.get(automatic, {}).get("optimizer", {}).get("step", {}).get("total", {}).get("completed"):
        fit_loop[automatic] = both[automatic]
