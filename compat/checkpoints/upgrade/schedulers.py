"""Schedulers' state: what today's torch needs of it, and the step that it was saved ahead of."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.optim import lr_scheduler

from compat.checkpoints.upgrade.counters import Progress
from compat.releases import Release

State = dict[str, Any]
Groups = list[dict[str, Any]]

MAX_REPLAYED_STEPS = 1_000_000

# A state does not name its class. These are known by their arguments, which they keep under the same names.
_REPLAYABLE: dict[type, tuple[str, ...]] = {
    lr_scheduler.StepLR: ("step_size", "gamma"),
    lr_scheduler.MultiStepLR: ("milestones", "gamma"),
    lr_scheduler.ExponentialLR: ("gamma",),
    lr_scheduler.CosineAnnealingLR: ("T_max", "eta_min"),
    lr_scheduler.CosineAnnealingWarmRestarts: ("T_0", "T_mult", "eta_min"),
}
_OF_EVERY_SCHEDULER = ("base_lrs", "last_epoch", "verbose")
_OF_WARM_RESTARTS = ("T_i", "T_cur")


def for_todays_torch(state: State) -> State:
    # OneCycleLR and CyclicLR saved a bound method, which their constructors set again.
    kept = {key: value for key, value in state.items() if not (key in ("anneal_func", "scale_fn") and callable(value))}
    if "scale_mode" in kept:
        kept.setdefault("_scale_fn_custom", None)
    if _class_of(kept) is lr_scheduler.MultiStepLR:
        kept["milestones"] = Counter(kept["milestones"])  # a list before torch 1.4
    return kept


def settle_missed_steps(
    checkpoint: Mapping[str, Any], progress: Progress, release: Release, take: bool, notes: list[str]
) -> None:
    """Say which schedulers were saved just before a step. With `take`, make that step."""
    for index, state in enumerate(checkpoint.get("lr_schedulers", ())):
        # Up to 0.6 the Trainer set `last_epoch` itself, one behind.
        taken = state["_step_count"] - 1 if state.get("_step_count") else state.get("last_epoch")
        if taken not in (progress.epochs - 1 + release.schedulers_step_first, progress.batches - 1):
            continue
        behind = f"Scheduler {index} was saved just before its step, so its learning rate resumes one step behind"
        if not take:
            notes.append(
                f"{behind}, as it did in the old Lightning. "
                "For the learning rates of a run that was never interrupted, add --step-schedulers."
            )
        elif not any(_step(state, groups) for groups in _groups_for(checkpoint, index)):
            notes.append(
                f"{behind}. The next rate cannot be worked out from the file, "
                "so call the scheduler's step() once yourself after resuming."
            )


def _class_of(state: State) -> Any:
    own = {key for key in state if not key.startswith("_") and key not in _OF_EVERY_SCHEDULER + _OF_WARM_RESTARTS}
    return next((cls for cls, arguments in _REPLAYABLE.items() if own == set(arguments)), None)


def _groups_for(checkpoint: Mapping[str, Any], index: int) -> list[Groups]:
    """The parameter groups of the scheduler's optimizer, if the file leaves no doubt which that is."""
    states = checkpoint["lr_schedulers"]
    optimizers = [each.get("param_groups", []) for each in checkpoint["optimizer_states"]]
    scheduled = [groups for groups in optimizers if all("initial_lr" in group for group in groups)]
    fitting = [groups for groups in scheduled if [g["initial_lr"] for g in groups] == states[index].get("base_lrs")]
    if len(fitting) > 1 and len(scheduled) == len(states):
        return [scheduled[index]]
    return fitting if len(fitting) == 1 and len(states) <= len(scheduled) else []


def _step(state: State, groups: Groups) -> bool:
    """Replay the schedule from its start. Only if that arrives at the saved rates is the class the right one."""
    cls = _class_of(state)
    if cls is None or not 0 <= state["last_epoch"] <= MAX_REPLAYED_STEPS:
        return False
    optimizer = torch.optim.SGD([{"params": [torch.zeros(1)], "lr": rate} for rate in state["base_lrs"]])
    scheduler = cls(optimizer, **{name: state[name] for name in _REPLAYABLE[cls]})
    optimizer.step()  # torch warns of a scheduler that steps first
    for _ in range(state["last_epoch"]):
        scheduler.step()
    if not _are_close(scheduler.get_last_lr(), [group["lr"] for group in groups]):
        return False
    scheduler.step()
    state.update(scheduler.state_dict())
    for group, rate in zip(groups, scheduler.get_last_lr(), strict=True):
        group["lr"] = rate
    return True


def _are_close(ours: Sequence[float], saved: Sequence[float]) -> bool:
    pairs = zip(ours, saved, strict=False)
    return len(ours) == len(saved) and all(math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-15) for a, b in pairs)
