"""`cross_entropy` and `nll_loss` of a batch in which nothing counts gave 0, and not NaN.

Libraries of the time counted on that too, and none can want the NaN, so it holds for everybody.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from compat.drift.patching import Changes, Function
from compat.drift.training.calls import restore
from compat.drift.training.loss_parts import is_surely_a_number, reduced, reduction_of
from compat.drift.wrapping import is_eager_on_cpu
from compat.releases.libraries.torch import TorchBehaviour


def _zero_if_nothing_counts(
    todays: Function,
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    *more: Any,
    **named: Any,
) -> Tensor:
    def loss(reduction: str) -> Tensor:
        return todays(input, target, weight, None, ignore_index, None, reduction, *more, **named)

    reduction = reduction_of(size_average, reduce, reduction)
    if reduction != "mean" or target.is_floating_point() or not target.numel():
        return loss(reduction)
    if weight is None or is_eager_on_cpu(input):
        mean = loss("mean")
        if is_surely_a_number(mean):
            return mean
    counts = target != ignore_index
    if weight is None:
        return torch.where(counts.any(), mean, 0.0)
    # Dividing by weights that add up to zero would spoil the gradient too.
    each = loss("none")
    wide = torch.promote_types(each.dtype, torch.float32)
    total = (weight[target.long() * counts] * counts).sum(dtype=wide)
    return (each.sum(dtype=wide) / torch.where(total == 0, 1.0, total)).to(each.dtype)


def _smoothing_every_target(
    unsmoothed: Function,
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """The smoothing term was a mean over all targets, and left out only those of an `ignore_index` from 0 up."""
    loss = partial(unsmoothed, input, target, weight, size_average, ignore_index, reduce)
    if not 0 < label_smoothing <= 1 or target.is_floating_point() or input.dim() < 2:
        return loss(reduction, label_smoothing)
    scores = -functional.log_softmax(input, 1).movedim(1, -1)
    spread = (scores if weight is None else scores * weight).mean(-1)
    if ignore_index >= 0:
        spread = spread.masked_fill(target == ignore_index, 0.0)
    reduction = reduction_of(size_average, reduce, reduction)
    if reduction == "mean" and weight is not None:
        spread = spread / weight[target.clamp(min=0)].mean()
    return (1 - label_smoothing) * loss(reduction) + label_smoothing * reduced(spread, reduction)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if not old_torch.mean_of_nothing_is_zero:
        return
    restore(changes, functional, "nll_loss", _zero_if_nothing_counts, for_everybody=True)

    def smoothing(todays: Function, *args: Any, **kwargs: Any) -> Tensor:
        return _smoothing_every_target(partial(_zero_if_nothing_counts, todays), *args, **kwargs)

    old = smoothing if old_torch.smoothing_counts_ignored else _zero_if_nothing_counts
    restore(changes, functional, "cross_entropy", old, for_everybody=True)
