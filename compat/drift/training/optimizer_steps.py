"""Where the steps of optimizers differed. Each is today's step, with its arguments or its result adjusted."""

from __future__ import annotations

import math
import sys
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from compat.drift.patching import Changes, Function
from compat.drift.rerouting import set_default
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour

_NEGLIGIBLE = 1e-17


def _decaying_in_place(todays: Function, params: list[Tensor], grads: list[Tensor], *args: Any, **named: Any) -> None:
    """The decay stayed in `.grad`, for a logged norm to see, and for the next step unless it was zeroed."""
    if params and named["weight_decay"] and not (named.get("maximize") or named.get("decoupled_weight_decay")):
        torch._foreach_add_(grads, params, alpha=named["weight_decay"])
        named["weight_decay"] = 0.0
    todays(params, grads, *args, **named)


def _adam_with_corrected_epsilon(todays: Function, *columns: list[Tensor], **named: Any) -> None:
    """Epsilon was added before the correction of bias, which makes it larger in the first thousands of steps."""
    rows_at_step = defaultdict(list)
    for row, count in enumerate(columns[-1]):
        rows_at_step[count.item()].append(row)
    for step, rows in rows_at_step.items():
        eps = named["eps"] / math.sqrt(1 - named["beta2"] ** (step + 1))
        todays(*([column[row] for row in rows] if column else [] for column in columns), **{**named, "eps": eps})


def _sgd_growing_weights(todays: Function, *args: Any, **named: Any) -> None:
    """`maximize` reversed the whole step, including the weight decay."""
    if named.get("maximize"):
        named["weight_decay"] = -named["weight_decay"]
    todays(*args, **named)


def _sgd_keeping_gradients(
    todays: Function, params: list[Tensor], grads: list[Tensor], *args: Any, **named: Any
) -> None:
    """Today's default on a GPU adds Nesterov's momentum to `.grad`, unless the weight decay has made a copy."""
    if named["nesterov"] and named.get("foreach") is None and not named["weight_decay"] and grads and grads[0].is_cuda:
        grads = list(torch._foreach_mul(grads, 1))
    todays(params, grads, *args, **named)


def _nadam(todays: Function, *columns: list[Tensor], **named: Any) -> None:
    """The product of momenta had this step's twice. It shrinks so fast that only the first steps need more work."""
    todays(*columns, **named)
    params, _, averages, squares, products, steps = columns
    if any(map(named.get, ("foreach", "capturable", "differentiable"))):
        return  # the first never had the fault, and the others are newer than it
    for param, average, square, product_now, step_now in zip(params, averages, squares, products, steps, strict=True):
        if (product := product_now.item()) < _NEGLIGIBLE:
            continue
        step = step_now.item()
        now, then = (named["beta1"] * (1 - 0.5 * 0.96 ** (at * named["momentum_decay"])) for at in (step, step + 1))
        excess = 1 / (1 - product * then) - 1 / (1 - product * now * then)
        scale = (square / (1 - named["beta2"] ** step)).sqrt_().add_(named["eps"])
        param.addcdiv_(average, scale, value=float(named["lr"]) * then * excess)


def _radam(todays: Function, *args: Any, **named: Any) -> None:
    """With `foreach`, RAdam left out epsilon."""
    if named.get("foreach"):
        _decaying_in_place(todays, *args, **{**named, "eps": 0.0})
    else:
        todays(*args, **named)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    for applies, name, old in (
        (old_torch.updates_one_by_one, "sgd", _sgd_keeping_gradients),
        (old_torch.adam_corrects_epsilon, "adam", _adam_with_corrected_epsilon),
        (old_torch.decay_is_added_to_gradient, "adam", _decaying_in_place),
        (old_torch.decay_is_added_to_gradient, "sgd", _decaying_in_place),
        (old_torch.maximizing_sgd_grows_weights, "sgd", _sgd_growing_weights),
        (old_torch.nadam_counts_momentum_twice, "nadam", _nadam),
        (old_torch.foreach_radam_has_no_epsilon, "radam", _radam),
    ):
        if applies:
            wrap(changes, sys.modules[f"torch.optim.{name}"], name, old)
    if old_torch.lbfgs_stops_sooner:
        set_default(changes, torch.optim.LBFGS.__init__, "tolerance_grad", 1e-5)
