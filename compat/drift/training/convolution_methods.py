"""The private methods of convolutions, which layers that transform their weights call or override."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

from torch import Tensor, nn

from compat.drift.patching import Changes, Function, followed_by
from compat.drift.rerouting import reroute
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour

_OWN = object()


def _with_own_bias(todays: Function, self: Any, input: Tensor, weight: Tensor, bias: Any = _OWN) -> Tensor:
    return todays(self, input, weight, self.bias if bias is _OWN else bias)


def _conv2d_forward(self: Any, input: Tensor, weight: Tensor) -> Tensor:
    return nn.Conv2d._conv_forward(self, input, weight, self.bias)


def _reach_overrides(changes: Changes, self: Any) -> None:
    """Today's `forward` passes a bias, and knows only the later of the two names."""
    own = type(self)
    if own._conv_forward is not nn.Conv2d._conv_forward:
        override = own._conv_forward
    elif own.conv2d_forward is not _conv2d_forward:
        override = own.conv2d_forward
    else:
        return
    if len(inspect.signature(override).parameters) == len(("self", "input", "weight")):
        changes.replace(own, "_conv_forward", lambda self, input, weight, bias=None: override(self, input, weight))


def _counting_dimensions(todays: Function, self: Any, *args: Any, **kwargs: Any) -> list[int]:
    """`num_spatial_dims` was put in before `dilation`."""
    if "num_spatial_dims" in kwargs or (len(args) > 5 and isinstance(args[5], int)):
        return todays(self, *args, **kwargs)
    dilation = args[5] if len(args) > 5 else kwargs.pop("dilation", None)
    return todays(self, *args[:5], **kwargs, num_spatial_dims=len(self.kernel_size), dilation=dilation)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    reroute(changes, nn.modules.conv._ConvTransposeNd, "_output_padding", _counting_dimensions, only_adds=True)
    if old_torch.convolution_supplies_own_bias:
        reroute(changes, nn.Conv2d, "_conv_forward", _with_own_bias, only_adds=True)
        changes.add(nn.Conv2d, "conv2d_forward", _conv2d_forward)
        wrap(changes, nn.Conv2d, "__init__", followed_by(partial(_reach_overrides, changes)))
