"""The CPU draws of torch 1.x that today's makes otherwise: large integers, and any that fill a transposed tensor."""

from __future__ import annotations

import math
from numbers import Integral
from typing import Any

import torch
from torch import Tensor

from compat.diagnostics import warn_difference
from compat.drift.patching import Changes, Function
from compat.drift.pytorch.mkl_stream import next_words
from compat.drift.wrapping import is_eager_on_cpu, wrap, wrap_for_project
from compat.releases.libraries.torch import TorchBehaviour

_WIDENED = range(2**28, 2**32)  # for so many integers, today's torch draws 64 bits where the old one drew 32
_LIKE = ("rand_like", "randn_like", "randint_like")


def _integers(todays: Function, *args: Any, **kwargs: Any) -> Any:
    """`randint` and its kin. They differ in how they are told a shape, so today's call makes the tensor."""
    if torch.compiler.is_compiling() or any(bound is None for bound in (*args, kwargs.get("to", 0))):
        return todays(*args, **kwargs)
    bounds = [value for value in args if isinstance(value, Integral)]
    bounds += [kwargs[name] for name in ("low", "from", "high", "to") if isinstance(kwargs.get(name), Integral)]
    low, high = (int(bound) for bound in [0, 0, *bounds][-2:])
    generator = kwargs.get("generator") or torch.default_generator
    if high - low not in _WIDENED:
        return todays(*args, **kwargs)
    before = generator.get_state()
    result = todays(*args, **kwargs)
    if is_eager_on_cpu(result) and not result.is_floating_point():
        generator.set_state(before)
        result.copy_((next_words(result.numel(), generator) % (high - low) + low).view(result.shape))
    return result


def _is_transposed(tensor: Any) -> bool:
    if not is_eager_on_cpu(tensor) or tensor.is_contiguous():
        return False
    strides = [stride for stride, size in zip(tensor.stride(), tensor.shape, strict=True) if size > 1 and stride]
    return strides != sorted(strides, reverse=True)


def _by_rows(todays: Function, self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    if not _is_transposed(self):
        return todays(self, *args, **kwargs)
    spaced = self.new_empty((*self.shape, 2))[..., 0]  # a contiguous one would take another way to draw normals
    return self.copy_(todays(spaced, *args, **kwargs))


def _like_by_rows(todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    if _is_transposed(input):
        kwargs.setdefault("memory_format", torch.contiguous_format)
    return todays(input, *args, **kwargs)


def _like_in_doubt(todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    if _is_transposed(input) and "memory_format" not in kwargs:
        warn_difference(
            "Random numbers are drawn here in the memory order of a transposed tensor. If that tensor is the result "
            "of `exp` or a similar function, torch before 1.7 made it contiguous, and put the same numbers in other "
            "places. To get the old result, call `.contiguous()` on the tensor first."
        )
    return todays(input, *args, **kwargs)


def _geometric(todays: Function, self: Tensor, p: float, *, generator: Any = None) -> Tensor:
    if not (is_eager_on_cpu(self) and 0 < p < 1):
        return todays(self, p, generator=generator)
    draws = self.new_empty(self.shape, dtype=torch.float64).uniform_(generator=generator)
    return self.copy_(((1 - draws).log() / math.log(p)).floor() + 1)


def _normal(todays: Function, *args: Any, **kwargs: Any) -> Any:
    """Up to torch 1.8, a tensor of deviations could hold negative ones."""
    try:
        return todays(*args, **kwargs)
    except RuntimeError as error:
        if "all elements of std" not in str(error):
            raise
    call = dict(zip(("mean", "std"), args, strict=False)) | kwargs
    mean, std = call.pop("mean"), call.pop("std")
    result = todays(mean, std.abs(), **call)
    result.detach().copy_(torch.where(std < 0, 2 * mean - result, result).detach())
    return result


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    for owner, name in (torch, "randint"), (torch, "randint_like"), (Tensor, "random_"):
        wrap(changes, owner, name, _integers)
    for name in sorted(old_torch.fills_by_rows):
        wrap(changes, *((torch, name, _like_by_rows) if name in _LIKE else (Tensor, name, _by_rows)))
    if old_torch.forgets_layout_in_functions:
        wrap_for_project(changes, " ".join(set(_LIKE).difference(old_torch.fills_by_rows)), _like_in_doubt)
    if old_torch.geometric_takes_failure_rate:
        wrap(changes, Tensor, "geometric_", _geometric)
    wrap(changes, torch, "normal", _normal)
