"""Callbacks' state under Lightning 2's keys. Those include the monitored metric, which old files leave out."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import torch

State = dict[str, Any]

# Before 0.10, callback state lay at a file's top level. Each key maps to its callback and its name in Lightning 2.
_LOOSE_KEYS = {
    "checkpoint_callback_best": ("ModelCheckpoint", "best_model_score"),
    "checkpoint_callback_best_model_score": ("ModelCheckpoint", "best_model_score"),
    "checkpoint_callback_best_model_path": ("ModelCheckpoint", "best_model_path"),
    "early_stop_callback_wait": ("EarlyStopping", "wait_count"),
    "early_stop_callback_patience": ("EarlyStopping", "patience"),
}
_MOMENT_IN_KEY = re.compile(r", 'save_on_train_epoch_end': \w+")
_STILL_THERE = ("ModelCheckpoint{", "EarlyStopping{", "Timer", "BackboneFinetuning")


def without_moment(key: str) -> str:
    """The `state_key` of a ModelCheckpoint from 1.5 to 1.8, as 1.9 shortened it."""
    return _MOMENT_IN_KEY.sub("", key)


@dataclass(frozen=True)
class Monitor:
    name: str = "val_loss"
    mode: str = "min"

    @classmethod
    def parse(cls, text: str) -> Monitor:
        """From `val_loss` or `val_acc:max`."""
        name, _, mode = text.rpartition(":")
        return cls(name, mode) if name and mode in ("min", "max") else cls(text)

    def __str__(self) -> str:
        return f"monitor={self.name!r}, mode={self.mode!r}"


@dataclass(frozen=True)
class Monitors:
    """What the new callbacks will watch, where the user has said so."""

    checkpoint: Monitor | None = None
    early_stopping: Monitor | None = None


def take_states(checkpoint: State) -> dict[str, Any]:
    """Remove each callback's state from `checkpoint`, and return it under the name of its class."""
    states = {_name_of(key): state for key, state in (checkpoint.pop("callbacks", None) or {}).items()}
    if "early_stop_callback_state_dict" in checkpoint:
        states["EarlyStopping"] = checkpoint.pop("early_stop_callback_state_dict")
    for key, (owner, name) in _LOOSE_KEYS.items():
        if key in checkpoint:
            states.setdefault(owner, {})[name] = checkpoint.pop(key)
    return states


def _name_of(key: Any) -> str:
    if isinstance(key, type):
        return key.__qualname__
    return str(key) if "{" in str(key) else str(key).rpartition(".")[2]


def rekeyed(states: Mapping[str, Any], monitors: Monitors, old: Path, new: Path, notes: list[str]) -> State:
    upgraded = {}
    for name, state in states.items():
        is_old_builtin = isinstance(state, Mapping) and "{" not in name
        if is_old_builtin and "best_model_score" in state:
            if _best_score(state) is not None:
                monitor = monitors.checkpoint or _assumed(name, state, "--monitor", notes)
                schedule = {"every_n_train_steps": 0, "every_n_epochs": 1, "train_time_interval": None}
                upgraded[_key(name, monitor, **schedule)] = _saver_state(state, monitor, old, new, notes)
        elif is_old_builtin and {"wait_count", "patience"} <= state.keys():
            monitor = monitors.early_stopping or monitors.checkpoint or _assumed(name, state, "--early-stopping", notes)
            watches_the_same = monitor == (monitors.checkpoint or Monitor())
            savers_best = _best_score(states.get("ModelCheckpoint", {})) if watches_the_same else None
            upgraded[_key(name, monitor)] = _stopper_state(state, monitor, savers_best, notes)
        else:
            upgraded[without_moment(name)] = state
            if not name.startswith(_STILL_THERE):
                notes.append(
                    f"Lightning 2 restores the callback {name} by calling its `load_state_dict`. "
                    "Give the class that method, or its saved state is ignored."
                )
    return upgraded


def _assumed(name: str, state: Mapping[str, Any], option: str, notes: list[str]) -> Monitor:
    monitor = Monitor(state.get("monitor") or Monitor.name)
    notes.append(
        f"The saved state of {name} is assumed to belong to {name}({monitor}), and Lightning 2 restores it into no "
        f"other. If your callback differs, add an option such as `{option} val_acc:max`."
    )
    return monitor


def _key(name: str, monitor: Monitor, **more: Any) -> str:
    return name + repr({"monitor": monitor.name, "mode": monitor.mode, **more})


def _best_score(state: Mapping[str, Any]) -> torch.Tensor | None:
    """The saved best score, or None for the placeholder before the first score: an infinity, or the integer 0."""
    score = state.get("best_model_score")
    if score is None or (type(score) is int and score == 0) or not math.isfinite(score):
        return None
    return _as_tensor(score)


def _as_tensor(score: Any) -> torch.Tensor:
    return score.detach() if isinstance(score, torch.Tensor) else torch.tensor(float(score), dtype=torch.float64)


def _saver_state(state: Mapping[str, Any], monitor: Monitor, old: Path, new: Path, notes: list[str]) -> State:
    score, path = _best_score(state), str(state.get("best_model_path") or "")
    upgraded = {"monitor": monitor.name, "best_model_score": score, "best_model_path": path}
    if PureWindowsPath(path).name == old.name:  # which splits at either kind of slash
        path = os.path.abspath(new)
        ranking = {"best_k_models": {path: score}, "kth_best_model_path": path, "kth_value": score}
        return upgraded | ranking | {"best_model_path": path}
    # The old best file stays out of the ranking. Lightning 2 cannot open it, and would delete it once it is beaten.
    which = f"The best checkpoint so far is another file, {path}" if path else "The file names no best checkpoint"
    notes.append(f"{which}, so a resumed fit picks its best among the checkpoints that it writes itself.")
    return upgraded


def _stopper_state(
    state: Mapping[str, Any], monitor: Monitor, savers_best: torch.Tensor | None, notes: list[str]
) -> State:
    best = state.get("best_score", savers_best)  # saved from 0.8 on
    if best is None:
        notes.append(
            "The file lacks EarlyStopping's best score, so a resumed fit counts its patience from zero again, "
            "and may stop later than the old run would have."
        )
        best = math.inf if monitor.mode == "min" else -math.inf
    return {"stopped_epoch": 0, **state, "best_score": _as_tensor(best)}
