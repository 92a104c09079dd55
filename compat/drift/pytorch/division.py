"""`//` rounded towards zero up to torch 1.12, and `/` of integers gave integers up to 1.5."""

from __future__ import annotations

from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import torch
from torch import Tensor

from compat.diagnostics import summary, warn_user
from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap_for_project
from compat.releases.libraries.torch import TorchBehaviour

_GAVE_INTEGERS = (
    "`/` on an integer tensor gave integers here, as it did before torch 1.7. If this code was written for a later "
    "torch and expects fractions, pass that version, as in `--torch 1.7`."
)
_GAVE_FRACTIONS = (
    "`/` on integer tensors gave fractions here, as it does from torch 1.7. This run imitates torch 1.6, which "
    "refused such a division, so the code was written for another version. Pass `--torch 1.5` for integers, or "
    "`--torch 1.7` for fractions."
)


def is_integer(value: Any) -> bool:
    if isinstance(value, Tensor):
        return not (value.dtype.is_floating_point or value.dtype.is_complex)
    return isinstance(value, Integral)


def _are_operands(*values: Any) -> bool:
    return all(isinstance(value, Tensor | Real) for value in values)


def _truncated(todays: Function, input: Any, other: Any) -> Any:
    return torch.div(input, other, rounding_mode="trunc") if _are_operands(input, other) else todays(input, other)


def _truncated_in_place(todays: Function, input: Tensor, other: Any) -> Any:
    return input.div_(other, rounding_mode="trunc") if _are_operands(other) else todays(input, other)


def _divided(
    old_torch: TorchBehaviour, whole: Function, todays: Function, input: Any, other: Any, **options: Any
) -> Any:
    is_read_as_float = old_torch.reads_numpy_scalars_as_floats and isinstance(other, np.integer)
    if options or is_read_as_float or not (is_integer(input) and is_integer(other)):
        return todays(input, other, **options)
    if old_torch.division_is_in_doubt:
        summary.note_event("integer division")
        warn_user(_GAVE_INTEGERS if old_torch.divides_integers_whole else _GAVE_FRACTIONS)
    return whole(todays, input, other) if old_torch.divides_integers_whole else todays(input, other)


def _number_divided(old_torch: TorchBehaviour, todays: Function, self: Tensor, number: Any) -> Any:
    if not (is_integer(self) and _are_operands(number)):
        return todays(self, number)
    if old_torch.division_is_in_doubt:
        summary.note_event("integer division")
        warn_user(_GAVE_INTEGERS)
    return (self.double().reciprocal() * number).to(self.dtype)


def _number_truncated(old_torch: TorchBehaviour, todays: Function, self: Tensor, number: Any) -> Any:
    """It was `number / tensor`, which multiplies by the reciprocal, with the fraction cut off."""
    if not _are_operands(number):
        return todays(self, number)
    if not is_integer(self):
        return (number / self).trunc()
    if old_torch.divides_number_whole:
        return (self.double().reciprocal() * number).to(self.dtype)
    return torch.div(number, self, rounding_mode="trunc")


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.floor_division_truncates:
        assigned = _truncated if old_torch.floor_division_assigns_copy else _truncated_in_place
        wrap_for_project(changes, "floor_divide __floordiv__", _truncated)
        wrap_for_project(changes, "floor_divide_", _truncated_in_place)
        wrap_for_project(changes, "__ifloordiv__", assigned)
        wrap_for_project(changes, "__rfloordiv__", partial(_number_truncated, old_torch))
    if old_torch.divides_integers_whole or old_torch.division_is_in_doubt:
        wrap_for_project(changes, "div __truediv__", partial(_divided, old_torch, _truncated))
        wrap_for_project(changes, "div_ __itruediv__", partial(_divided, old_torch, _truncated_in_place))
    if old_torch.divides_number_whole:
        wrap_for_project(changes, "__rtruediv__", partial(_number_divided, old_torch))
