"""Circular padding, and the `padding_mode` of convolutions."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from functools import partial
from typing import Any

from torch import Tensor, nn

from compat.drift.patching import Changes, Function
from compat.drift.training.calls import meant_by_project
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _pad(todays: Function, input: Tensor, pad: Sequence[int], mode: str = "constant", value: Any = None) -> Tensor:
    if mode == "circular" and meant_by_project():
        ends = zip(pad[::2], pad[1::2], strict=True)
        pad = [each for before, after in ends for each in (before if after else 0, after)]
    return todays(input, pad, mode, value)


def _convolution(signature: inspect.Signature, todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    call = signature.bind(self, *args, **kwargs).arguments
    if call["padding_mode"] == "zeros" or isinstance(call["padding"], str) or not meant_by_project():
        todays(**call)
    elif call["padding_mode"] == "circular":
        todays(**call)
        halves = (half for total in reversed(self.padding) for half in ((total + 1) // 2, total // 2))
        self._reversed_padding_repeated_twice = tuple(halves)
    else:
        todays(**{**call, "padding_mode": "zeros"})


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.circular_padding_needs_an_end:
        wrap(changes, nn.functional, "pad", _pad)
    if old_torch.convolution_halves_padding:
        base = nn.modules.conv._ConvNd
        wrap(changes, base, "__init__", partial(_convolution, inspect.signature(base.__init__)))
