"""What optimizers kept and copied, and what a subclass could leave out."""

from __future__ import annotations

from collections import OrderedDict
from copy import deepcopy
from numbers import Real
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer, swa_utils

from compat.drift.patching import Changes, Function, followed_by
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _loading_a_copy(todays: Function, self: Any, state_dict: dict[str, Any]) -> None:
    """Today the next step writes into the saved tensors, so a second load of them starts somewhere else."""
    todays(self, {**state_dict, "state": deepcopy(state_dict["state"])} if "state" in state_dict else state_dict)


def _made_on_demand(self: Any, name: str) -> Any:
    """Wrappers such as Lookahead never call the base's constructor, which today makes what its methods read."""
    if name == "defaults" or (name.startswith("_optimizer_") and name.endswith("_hooks")):
        return vars(self).setdefault(name, OrderedDict())
    if (later := getattr(super(Optimizer, self), "__getattr__", None)) is not None:
        return later(name)
    return object.__getattribute__(self, name)  # to fail in Python's own words


def _with_any_betas(todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    """The betas may be NumPy's numbers, or a configuration's list with an integer in it."""

    def floats(betas: Any) -> Any:
        is_odd = any(isinstance(beta, Real) and not isinstance(beta, float) for beta in betas)
        return tuple(map(float, betas)) if is_odd else betas

    if len(args) > 2:
        args = (*args[:2], floats(args[2]), *args[3:])
    elif "betas" in kwargs:
        kwargs["betas"] = floats(kwargs["betas"])
    todays(self, *args, **kwargs)


def _leaving_buffers(todays: Function, self: Any, model: Any) -> None:
    """The average kept the statistics that it was made with, until `update_bn`. Today it takes the model's."""
    kept = [] if self.use_buffers else [(buffer, buffer.clone()) for buffer in self.module.buffers()]
    todays(self, model)
    for buffer, value in kept:
        buffer.detach().copy_(value)


def _running_mean(average: Tensor, value: Tensor, count: Tensor) -> Tensor:
    return average + (value - average) / (count + 1)


def _averaging_counts(self: Any) -> None:
    """Today's default on a GPU fails on a buffer of integers, such as batch norm's count."""
    if self.use_buffers and self.avg_fn is None and self.multi_avg_fn is None:
        self.avg_fn = _running_mean


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    changes.add(Optimizer, "__getattr__", _made_on_demand)
    wrap(changes, torch.optim.Adam, "__init__", _with_any_betas)
    if old_torch.loading_copies_state:
        wrap(changes, Optimizer, "load_state_dict", _loading_a_copy)
    if old_torch.averaging_leaves_buffers:
        wrap(changes, swa_utils.AveragedModel, "update_parameters", _leaving_buffers)
    if old_torch.updates_one_by_one:
        wrap(changes, swa_utils.AveragedModel, "__init__", followed_by(_averaging_counts))
