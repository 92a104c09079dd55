"""`clip_grad_norm_` left gradients alone when their norm was NaN, and at first returned a float."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from torch import Tensor
from torch.nn import utils

from compat.drift.patching import Changes, Function
from compat.drift.training.calls import meant_by_project
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _with_gradients(parameters: Any) -> list[Any]:
    return [each for each in ([parameters] if isinstance(parameters, Tensor) else parameters) if each.grad is not None]


def _clip_norm(
    returns_float: bool,
    _: Function,
    parameters: Any,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Any:
    parameters = _with_gradients(parameters)
    norm = utils.get_total_norm([each.grad for each in parameters], norm_type, error_if_nonfinite, foreach)
    utils.clip_grads_with_norm_(parameters, max_norm, norm.nan_to_num(0.0, math.inf), foreach)
    return norm.item() if returns_float and float(norm_type) != math.inf and meant_by_project() else norm


def _missing_sparse(todays: Function, parameters: Any, *args: Any, **kwargs: Any) -> Any:
    """Sparse gradients counted in the norm, and were then left as they were."""
    parameters = _with_gradients(parameters)
    sparse = {each: each.grad.clone() for each in parameters if each.grad.is_sparse}
    norm = todays(parameters, *args, **kwargs)
    for parameter, gradient in sparse.items():
        parameter.grad = gradient
    return norm


def _clip_value(todays: Function, parameters: Any, *args: Any, **kwargs: Any) -> None:
    """Today it fails when no parameter has a gradient."""
    if parameters := _with_gradients(parameters):
        todays(parameters, *args, **kwargs)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    wrap(changes, utils, "clip_grad_value_", _clip_value)
    if old_torch.clipping_skips_nan:
        wrap(changes, utils, "clip_grad_norm_", partial(_clip_norm, old_torch.clipping_returns_float))
    if old_torch.clipping_misses_sparse:
        wrap(changes, utils, "clip_grad_norm_", _missing_sparse)
    for name in "clip_grad_value_", "clip_grad_norm_":
        changes.replace(utils.clip_grad, name, getattr(utils, name))
