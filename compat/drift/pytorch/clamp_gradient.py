"""An element that lies exactly on a bound of `clamp` got the whole gradient. Today it gets none, or half.

So a parameter that starts at zero under `clamp(min=0)` no longer moves. The change is recent, and a library that also
runs on an earlier torch cannot rely on it, so this applies to every caller.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import is_dense, owners_of, wrap


def has_gradient(*values: Any) -> bool:
    """Whether a result of `values` will have a gradient, and can be built from other functions."""
    if torch.compiler.is_compiling() or not (torch.is_grad_enabled() and isinstance(values[0], Tensor)):
        return False
    is_needed = False
    for value in values:
        if isinstance(value, Tensor):
            if not is_dense(value):
                return False
            is_needed |= value.requires_grad
    return is_needed and not torch._C._is_tracing()  # a trace is checked against a second one, which has no gradients


def _clamp(todays: Function, *args: Any, **kwargs: Any) -> Any:
    if not args and "input" in kwargs:
        args = (kwargs.pop("input"),)
    if not (args and has_gradient(*args, *kwargs.values())):
        return todays(*args, **kwargs)
    input, *bounds = args
    clamped = todays(input.detach(), *bounds, **kwargs)
    return torch.where(clamped == input, input, clamped)


def _clamp_in_place(clamp: Function, todays: Function, *args: Any, **kwargs: Any) -> Any:
    if not (args and has_gradient(*args, *kwargs.values())):
        return todays(*args, **kwargs)
    return args[0].copy_(clamp(args[0].clone(), *args[1:], **kwargs))


def apply(changes: Changes) -> None:
    for name in "clamp", "clip", "clamp_min", "clamp_max":
        for owner in owners_of(name):
            wrap(changes, owner, name, _clamp)
            wrap(changes, owner, f"{name}_", partial(_clamp_in_place, getattr(owner, name)))
