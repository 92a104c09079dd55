"""Arguments of layers, optimizers and schedulers that have moved, or that today's torch refuses."""

from __future__ import annotations

import sys
from functools import partial
from numbers import Integral
from operator import attrgetter
from typing import Any

import torch
from torch import nn

from compat.drift.patching import Changes, Function, followed_by
from compat.drift.rerouting import reroute
from compat.drift.training.calls import meant_by_project
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _in_old_order(kept: int, names: list[str], todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    moved = args[kept:]
    if 0 < len(moved) <= len(names) and not _is_in_todays_order(names[0], moved[0]) and meant_by_project():
        todays(self, *args[:kept], **dict(zip(names, moved, strict=False)), **kwargs)
    else:
        todays(self, *args, **kwargs)


def _is_in_todays_order(name: str, value: Any) -> bool:
    """A project may be newer than the torch that is imitated for it, and the type of a value can show that."""
    if name == "custom_encoder":
        return not (value is None or isinstance(value, nn.Module))
    return name in ("device", "last_epoch") and isinstance(value, bool)


def _bias_fourth(todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    """`nonlinearity` could only be passed by keyword."""
    if len(args) > 3 and not isinstance(args[3], str):
        args = (*args[:3], kwargs.pop("nonlinearity", "tanh"), *args[3:])
    todays(self, *args, **kwargs)


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, Integral) and not isinstance(value, int) else value


def _with_numpy_sizes(todays: Function, *args: Any, **kwargs: Any) -> None:
    todays(*map(_plain, args), **{name: _plain(value) for name, value in kwargs.items()})


def _raise_zero_epsilon(self: Any) -> None:
    self.eps = self.eps or sys.float_info.min


def _lengths_anywhere(todays: Function, input: Any, lengths: Any, *args: Any, **kwargs: Any) -> Any:
    return todays(input, lengths.cpu() if isinstance(lengths, torch.Tensor) else lengths, *args, **kwargs)


def _mask_from_anything(todays: Function, *args: Any, **kwargs: Any) -> Any:
    """It was a method that never used `self`, so scripts passed it None or a module of their own."""
    has_self = bool(args) and (args[0] is None or isinstance(args[0], nn.Module))
    return todays(*args[has_self:], **kwargs)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    for path, (kept, names) in old_torch.moved_arguments.items():
        wrap(changes, attrgetter(path)(torch), "__init__", partial(_in_old_order, kept, names.split()))
    wrap(changes, nn.RNN, "__init__", _bias_fourth)
    wrap(changes, nn.RNNBase, "__init__", _with_numpy_sizes)
    wrap(changes, nn.modules.batchnorm._BatchNorm, "__init__", followed_by(_raise_zero_epsilon))
    wrap(changes, nn.utils.rnn, "pack_padded_sequence", _lengths_anywhere)
    reroute(changes, nn.Transformer, "generate_square_subsequent_mask", _mask_from_anything, only_adds=True)
    if old_torch.instance_norm_takes_one_element:
        wrap(changes, nn.functional, "_verify_spatial_size", lambda *_: None)
