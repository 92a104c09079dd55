"""Which of several equal elements the CPU kernels of torch 1.x chose, and where they put NaN."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from compat.drift.patching import Changes, Function
from compat.drift.pytorch.quicksort import reorder_ties
from compat.drift.wrapping import is_eager_on_cpu, wrap_for_project
from compat.releases.libraries.torch import TorchBehaviour

_FOR_NUMPY = (torch.float32, torch.float64)
_FEW = 1 << 15  # elements, which torch too leaves to one thread


def _can_tie(input: Any) -> bool:
    return is_eager_on_cpu(input) and input.numel() > 1


def _last(extreme: Function, input: Tensor, dim: int, keepdim: bool) -> Tensor:
    """The place of the last extreme, or else of the first NaN."""
    input = input.detach()
    values, from_end = extreme(input.flip(dim), dim, keepdim)
    places = input.shape[dim] - 1 - from_end
    if (is_nan := values.isnan()).any():
        return torch.where(is_nan, extreme(input, dim, keepdim).indices, places)
    return places


def _place_of(
    old_torch: TorchBehaviour, extreme: Function, todays: Function, input: Any, dim: Any = None, keepdim: bool = False
) -> Any:
    if not _can_tie(input) or (old_torch.argmax_comes_from_max and dim is not None and not input.is_contiguous()):
        return todays(input, dim, keepdim)
    if dim is None:
        return _last(extreme, input.flatten(), 0, False)
    if type(input) is Tensor and input.dtype in _FOR_NUMPY and input.ndim > 1 and input.numel() <= _FEW:
        array = input.numpy(force=True)  # as for a batch's accuracy, which NumPy finds in half the time
        if not math.isnan(np.maximum.reduce(array, None)):
            flipped = array[:, ::-1] if input.ndim == 2 and dim in (1, -1) else np.flip(array, dim)
            from_end = getattr(flipped, f"arg{extreme.__name__}")(dim, keepdims=keepdim)
            return torch.rsub(torch.from_numpy(from_end), array.shape[dim] - 1)
    return _last(extreme, input, dim, keepdim)


def _taken(kind: Any, input: Tensor, places: Tensor, dim: int, keepdim: bool) -> Any:
    """A result of values and indices, whose gradient goes to `places`."""
    values = input.gather(dim, places)
    return kind((values, places) if keepdim else (values.squeeze(dim), places.squeeze(dim)))


def dimension_in(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, bool]:
    """`dim` and `keepdim` of a reduction, from the arguments after the first."""
    return args[0] if args else kwargs.get("dim"), args[1] if len(args) > 1 else kwargs.get("keepdim", False)


def _extreme(extreme: Function, todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    """Only the kernel for contiguous tensors took the last."""
    dim, keepdim = dimension_in(args, kwargs)
    if dim is None or isinstance(dim, Tensor) or not (_can_tie(input) and input.is_contiguous()):
        return todays(input, *args, **kwargs)
    kind = getattr(torch.return_types, extreme.__name__)
    return _taken(kind, input, _last(extreme, input, dim, True), dim, keepdim)


def _median(todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    if not _can_tie(input):
        return todays(input, *args, **kwargs)
    dim, keepdim = dimension_in(args, kwargs)
    if dim is not None:
        return torch.return_types.median(input.kthvalue((input.shape[dim] + 1) // 2, dim, keepdim))
    result = todays(input, *args, **kwargs)
    if not result.isnan():
        return result
    middle = input.detach().flatten().kthvalue((input.numel() + 1) // 2).values
    return result if middle.isnan() else input[input == middle].max()  # which shares the gradient among its equals


def _old_sort(input: Tensor, dim: int, descending: bool) -> tuple[Tensor, Tensor]:
    values, order = input.detach().transpose(dim, -1).sort(descending=descending, stable=True)
    return values.transpose(dim, -1), reorder_ties(values, order).transpose(dim, -1).contiguous()


def _sort(todays: Function, input: Any, dim: int = -1, descending: bool = False, **stable: Any) -> Any:
    if stable or not _can_tie(input):
        return todays(input, dim=dim, descending=descending, **stable)
    return _taken(torch.return_types.sort, input, _old_sort(input, dim, descending)[1], dim, True)


def _argsort(todays: Function, input: Any, dim: int = -1, descending: bool = False, **stable: Any) -> Any:
    if stable or not _can_tie(input):
        return todays(input, dim=dim, descending=descending, **stable)
    return _old_sort(input, dim, descending)[1]


def _mode(todays: Function, input: Any, dim: int = -1, keepdim: bool = False) -> Any:
    """Its index is that of the last such element, as the old sort left them."""
    if not _can_tie(input):
        return todays(input, dim, keepdim)
    values, order = _old_sort(input, dim, False)
    modes, todays_places = todays(input.detach(), dim, True)
    places = order.gather(dim, _last(torch.max, values == modes, dim, True))
    return _taken(torch.return_types.mode, input, torch.where(modes.isnan(), todays_places, places), dim, keepdim)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    for name in "max", "min":
        if old_torch.argmax_takes_last:
            wrap_for_project(changes, f"arg{name}", partial(_place_of, old_torch, getattr(Tensor, name)))
        if old_torch.max_takes_last:
            wrap_for_project(changes, name, partial(_extreme, getattr(Tensor, name)))
    if old_torch.median_selects:
        wrap_for_project(changes, "median", _median)
    if old_torch.sorts_by_quicksort:
        # Packing sorts sequences by their length, which decides the dropout mask that each of them meets.
        wrap_for_project(changes, "sort", _sort, also_for=[torch.nn.utils.rnn.__file__])
        wrap_for_project(changes, "argsort", _argsort)
    if old_torch.mode_sorts_by_quicksort:
        wrap_for_project(changes, "mode", _mode)
