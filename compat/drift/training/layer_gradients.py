"""Layers whose output is as it was, and whose gradient is not."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from compat.diagnostics import warn_difference
from compat.drift.patching import Changes, Function
from compat.drift.training.calls import meant_by_project, restore
from compat.drift.wrapping import is_eager, wrap
from compat.releases.libraries.torch import TorchBehaviour

_USUAL_THRESHOLD = 20  # there the slope is 1 to eight places, and so are both forms of it
_BYTES_A_ROUND = 64  # two registers of AVX2
_POSITION_OF_SCALING = 3  # among the arguments of `embedding_bag` that follow the weight


def _softplus(todays: Function, input: Any, beta: float = 1, threshold: float = _USUAL_THRESHOLD, **named: Any) -> Any:
    """The slope became 1 where the output passed the threshold, which is a little before the input does."""
    output = todays(input, beta, threshold, **named)
    if threshold >= _USUAL_THRESHOLD or not (isinstance(input, Tensor) and input.requires_grad and meant_by_project()):
        return output
    return torch.where(output * beta > threshold, output.detach() + (input - input.detach()), output)


def _hardswish(todays: Function, input: Tensor, inplace: bool = False) -> Tensor:
    if not _is_learning(input):
        return todays(input, inplace)
    if not input.is_cpu:  # there the old slope would cost several passes over each activation
        if input.element_size() < 4:
            warn_difference(
                "In half precision, many inputs of `hardswish` are exactly -3 or 3. The old torch gave those the "
                "slopes -0.5 and 1.5. On a GPU they get today's 0 and 1, so the gradients differ a little."
            )
        return todays(input, inplace)
    if not (_holds(input, -3) or (_size_of_remainder(input) and _holds(input, 3))):
        return todays(input, inplace)
    corners = (input == -3) | ((input == 3) & _remainder(input))
    return _taking(lambda x: x * (x + 3) / 6, corners, todays, input, inplace)


def _hardsigmoid(todays: Function, input: Tensor, inplace: bool = False) -> Tensor:
    if not (_is_learning(input) and input.is_cpu and _size_of_remainder(input) and _holds(input.abs(), 3)):
        return todays(input, inplace)
    return _taking(lambda x: (x + 3) / 6, (input.abs() == 3) & _remainder(input), todays, input, inplace)


def _rising_hardsigmoid(todays: Function, input: Tensor, inplace: bool = False) -> Tensor:
    if not _is_learning(input):
        return todays(input, inplace)
    return _taking(lambda x: 1 + (x - x.detach()) / 6, input >= 3, todays, input, inplace)


def _is_learning(input: Tensor) -> bool:
    return is_eager(input) and input.requires_grad and torch.is_grad_enabled() and input.numel() > 0


def _holds(input: Tensor, number: int) -> bool:
    """NumPy looks three times as fast as torch. It has no bfloat16."""
    return bool(((input.float() if input.dtype == torch.bfloat16 else input).numpy(force=True) == number).any())


def _size_of_remainder(input: Tensor) -> int:
    """How many elements at the end the old vector code left to a plain loop."""
    return input.numel() % (_BYTES_A_ROUND // input.element_size())


def _remainder(input: Tensor) -> Tensor:
    places = torch.arange(input.numel(), device=input.device).view(input.shape)
    return places >= input.numel() - _size_of_remainder(input)


def _taking(piece: Function, places: Tensor, todays: Function, input: Tensor, inplace: bool) -> Tensor:
    """Today's values. At `places` they come from `piece`, and so does the slope."""
    source = input.clone() if inplace else input
    output = torch.where(places, piece(source), todays(source))
    return input.copy_(output) if inplace else output


def _embedding_bag(todays: Function, input: Tensor, weight: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    scales = args[_POSITION_OF_SCALING] if len(args) > _POSITION_OF_SCALING else kwargs.get("scale_grad_by_freq")
    if scales and _is_learning(weight) and weight.is_cpu:
        warn_difference(
            "On a CPU, the old torch's `EmbeddingBag(scale_grad_by_freq=True)` divided each gradient by the count of "
            "the wrong index. This run uses the right counts, so its gradients differ from the old ones."
        )
    return todays(input, weight, *args, **kwargs)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    restore(changes, nn.functional, "embedding_bag", _embedding_bag, for_everybody=True)
    if old_torch.softplus_slope_follows_output:
        wrap(changes, nn.functional, "softplus", _softplus)
    if old_torch.hardswish_corners_slope:  # for everybody, since most calls come from torchvision's and timm's models
        restore(changes, nn.functional, "hardswish", _hardswish, for_everybody=True)
    if old_torch.hardsigmoid_corners_slope:
        restore(changes, nn.functional, "hardsigmoid", _hardsigmoid, for_everybody=True)
    if old_torch.hardsigmoid_slopes_above:
        restore(changes, nn.functional, "hardsigmoid", _rising_hardsigmoid)
