"""`kl_div` of targets that are not positive, and three losses that were added up in another way."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from compat.diagnostics import warn_user
from compat.drift.patching import Changes, Function
from compat.drift.training.calls import meant_by_project, restore
from compat.drift.training.loss_parts import is_surely_a_number, reduced, reduction_of
from compat.drift.wrapping import is_eager, is_eager_on_cpu
from compat.releases.libraries.torch import TorchBehaviour


def _kl_div(
    old_torch: TorchBehaviour,
    todays: Function,
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """The old gradient ignored that the input was broadcast."""
    reduction = reduction_of(size_average, reduce, reduction)
    divergence = partial(todays, log_target=True) if log_target else partial(_skipping_empty_targets, todays)
    is_broadcast = input.shape != target.shape and torch.broadcast_shapes(input.shape, target.shape) != input.shape
    if not (is_broadcast and input.requires_grad and reduction != "none" and meant_by_project()):
        return divergence(input, target, reduction=reduction)
    if old_torch.kl_div_gradient_pairs_elements and input.numel() == target.numel():
        followed = divergence(input, target.detach().reshape_as(input), reduction=reduction)
    elif reduction == "mean":
        followed = divergence(input, target.detach(), reduction="sum") / input.numel()
    else:
        return divergence(input, target, reduction=reduction)
    if not torch.compiler.is_compiling():
        warn_user(
            "`kl_div` broadcasts its input to the shape of the target here. The old torch computed a wrong gradient "
            "in that case, and this run does the same. Check that the two shapes are what you meant."
        )
    return divergence(input.detach(), target, reduction=reduction) + (followed - followed.detach())


def _skipping_empty_targets(todays: Function, input: Tensor, target: Tensor, reduction: str) -> Tensor:
    """Where the target was not above zero, the loss was zero, whatever the input."""
    if is_eager_on_cpu(input) and not target.requires_grad:
        loss = todays(input, target, reduction=reduction)
        if is_surely_a_number(loss):
            return loss
    counts = target > 0
    if target.requires_grad and torch.is_grad_enabled() and is_eager(target):
        has_no_logarithm, target = ~(target >= 0), target.view_as(target)
        target.register_hook(lambda grad: grad if grad is None else grad.masked_fill(has_no_logarithm, torch.nan))
    harmless = torch.where(counts, input, 0.0), torch.where(counts, target, 1.0)
    if reduction == "batchmean":
        return todays(*harmless, reduction="sum") / (len(input) if input.dim() else 1)
    return todays(*harmless, reduction=reduction)


def _poisson(
    todays: Function,
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    *more: Any,
    **named: Any,
) -> Tensor:
    return todays(input, target, log_input, False, *more, **named)


def _gaussian(
    todays: Function,
    input: Tensor,
    target: Tensor,
    var: Any,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    rows = (each.reshape(len(input), -1) if torch.is_tensor(each) else each for each in (input, target, var))
    return reduced(todays(*rows, full, eps, "none").sum(1), reduction)


def _multilabel(
    todays: Function, input: Tensor, target: Tensor, weight: Tensor | None = None, *more: Any, **named: Any
) -> Tensor:
    if input.dim() > 2:
        target = target.expand_as(input).movedim(1, -1)
        weight = None if weight is None else weight.expand_as(input).movedim(1, -1)
        input = input.movedim(1, -1)
    return todays(input, target, weight, *more, **named)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.kl_div_skips_empty_targets:
        restore(changes, functional, "kl_div", partial(_kl_div, old_torch), for_everybody=True)  # to replace a NaN
    if old_torch.poisson_is_never_full:
        restore(changes, functional, "poisson_nll_loss", _poisson)
    if old_torch.gaussian_sums_each_sample:
        restore(changes, functional, "gaussian_nll_loss", _gaussian)
    if old_torch.labels_are_second:
        restore(changes, functional, "multilabel_soft_margin_loss", _multilabel)
