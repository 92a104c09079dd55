"""Arguments that torch 1.x took or supplied, and that today's torch refuses."""

from __future__ import annotations

from typing import Any

import torch

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap

_DEFAULT_STEPS = 100
_POSITION_OF_WORKERS = 6


def _with_steps(todays: Function, *args: Any, **kwargs: Any) -> Any:
    if len(args) < 3 and kwargs.get("steps") is None:
        kwargs["steps"] = _DEFAULT_STEPS
    return todays(*args, **kwargs)


def _as_bool(mask: Any) -> Any:
    return mask.bool() if isinstance(mask, torch.Tensor) and mask.dtype == torch.uint8 else mask


def _with_bool_mask(todays: Function, *args: Any, **kwargs: Any) -> Any:
    if len(args) > 1:
        args = (args[0], _as_bool(args[1]), *args[2:])
    elif "mask" in kwargs:
        kwargs["mask"] = _as_bool(kwargs["mask"])
    return todays(*args, **kwargs)


def _with_bool_index(todays: Function, self: torch.Tensor, index: Any, value: Any) -> None:
    todays(self, tuple(map(_as_bool, index)) if type(index) is tuple else _as_bool(index), value)


def _with_idle_prefetch(todays: Function, *args: Any, **kwargs: Any) -> None:
    """`prefetch_factor=2` was the default, so a loader without workers accepted it."""
    workers = args[_POSITION_OF_WORKERS] if len(args) > _POSITION_OF_WORKERS else kwargs.get("num_workers")
    if not workers and kwargs.get("prefetch_factor") == 2:
        del kwargs["prefetch_factor"]
    todays(*args, **kwargs)


def apply(changes: Changes) -> None:
    for name in "linspace", "logspace":
        wrap(changes, torch, name, _with_steps)
    for name in "masked_fill", "masked_scatter", "masked_select":
        wrap(changes, torch, name, _with_bool_mask)
    for name in "masked_fill", "masked_fill_", "masked_scatter", "masked_scatter_", "masked_select":
        wrap(changes, torch.Tensor, name, _with_bool_mask)
    wrap(changes, torch.Tensor, "__setitem__", _with_bool_index)
    wrap(changes, torch.utils.data.DataLoader, "__init__", _with_idle_prefetch)
