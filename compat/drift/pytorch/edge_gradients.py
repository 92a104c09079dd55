"""The gradients that torch 1.x gave where a function has none: among equal elements, and at zero."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor

from compat.drift.patching import Changes, Function
from compat.drift.pytorch.clamp_gradient import has_gradient
from compat.drift.pytorch.ties import dimension_in
from compat.drift.wrapping import is_eager, wrap_for_project
from compat.releases.libraries.torch import TorchBehaviour


def _unshared(result: Tensor, is_tied: Tensor, dim: Any = None) -> Tensor:
    """Today's kernel divides the gradient by the number of tied elements, so multiply it by that first."""
    counts = is_tied.sum(dim).view(result.shape)
    result = result.clone()
    result.grad_fn.register_hook(lambda grads, _: (None if grads[0] is None else grads[0] * counts,))  # type: ignore[union-attr]
    return result


def _of_whole(goes_to: str, todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    if args or kwargs or not (has_gradient(input) and is_eager(input) and input.numel()):
        return todays(input, *args, **kwargs)
    value = todays(input.detach())
    is_tied = input == value
    if goes_to == "each":
        wide = input.to(torch.promote_types(input.dtype, torch.float32))  # half precision cannot count many ties
        chosen = torch.where(is_tied, wide, -math.inf).max()
        return torch.where(value.isnan(), value, _unshared(chosen, is_tied).to(value.dtype))
    first = (is_tied | (input.isnan() & value.isnan())).flatten().max(0, keepdim=True).indices
    return input.flatten().gather(0, first).sum()


def _to_first(todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    """As `max` and `min` along a dimension still do, which is quicker than finding the ties."""
    if args or kwargs or not (has_gradient(input) and input.numel()):
        return todays(input, *args, **kwargs)
    return todays(input.flatten(), 0).values


def _of_pair(favoured: int, todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    result = todays(input, *args, **kwargs)
    other = args[0] if args else kwargs.get("other")
    if not (isinstance(other, Tensor) and isinstance(result, Tensor) and has_gradient(input, other)):
        return result
    winner = (input, other)[favoured]
    # `where` would copy a constant on the CPU to the GPU, and wait for that.
    return torch.where(input == other, winner if winner.requires_grad else result.detach(), result)


def _norm(todays: Function, input: Any, p: Any = "fro", *args: Any, **kwargs: Any) -> Any:
    result = todays(input, p, *args, **kwargs)
    if not (isinstance(p, float) and math.isinf(p) and has_gradient(input) and is_eager(input)):
        return result
    dim, _ = dimension_in(args, kwargs)
    sizes = input.detach().abs()
    return _unshared(result, sizes == torch.linalg.vector_norm(sizes, p, dim, keepdim=True), dim)


def _can_square(input: Any) -> bool:
    return has_gradient(input) and input.dtype != torch.float16  # in which a variance may overflow


def _std(todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    return torch.var(input, *args, **kwargs).sqrt() if _can_square(input) else todays(input, *args, **kwargs)


def _std_mean(todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    if not _can_square(input):
        return todays(input, *args, **kwargs)
    variance, mean = torch.var_mean(input, *args, **kwargs)
    return variance.sqrt(), mean


def _atan2(todays: Function, input: Any, other: Any) -> Any:
    """The gradient was NaN at the origin, as that of the distance from the origin still is."""
    result = todays(input, other)
    if not has_gradient(input, other):
        return result
    is_origin = (input == 0) & (other == 0)
    return result - torch.where(is_origin, input * input + other * other, 1).sqrt() * 0


def _xlogy(todays: Function, input: Any, other: Any) -> Any:
    if not has_gradient(input, other):
        return todays(input, other)
    pair = (torch.where(input == 0, each.detach(), each) if has_gradient(each) else each for each in (input, other))
    return todays(*pair)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.extreme_gradient_goes_to == "each":
        wrap_for_project(changes, "max min median", partial(_of_whole, "each"))
    if old_torch.extreme_gradient_goes_to == "first":
        wrap_for_project(changes, "max min", _to_first)
        wrap_for_project(changes, "median", partial(_of_whole, "first"))
    if old_torch.pair_gradient_goes_to_second:
        wrap_for_project(changes, "max min maximum minimum", partial(_of_pair, 1))
    wrap_for_project(changes, "fmax fmin", partial(_of_pair, 0))
    if old_torch.infinity_norm_gradient_goes_to_each:
        wrap_for_project(changes, "norm", _norm)
    if old_torch.std_gradient_divides_by_zero:
        wrap_for_project(changes, "std", _std)
        wrap_for_project(changes, "std_mean", _std_mean)
    wrap_for_project(changes, "atan2 arctan2", _atan2)
    if old_torch.xlogy_is_flat_at_zero:
        wrap_for_project(changes, "xlogy", _xlogy)
