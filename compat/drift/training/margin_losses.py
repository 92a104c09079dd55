"""The losses with a margin. They took any shapes that broadcast and a margin of zero, and had a slope on the margin.

Today a ranking model whose scores start out equal gets no gradient at all.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from compat.drift.patching import Changes, Function
from compat.drift.training.calls import restore
from compat.drift.training.loss_parts import reduced, reduction_of, widened
from compat.drift.wrapping import wrap

_SMALLEST_SQUARE = 1e-12


def _hinge(excess: Tensor) -> Tensor:
    return torch.where(excess < 0, 0.0, excess)


def _ranking(
    _: Function, input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0, *how: Any, **named: Any
) -> Tensor:
    loss = _hinge(margin - target * (widened(input1) - input2))
    return reduced(loss, reduction_of(*how, **named))


def _hinge_embedding(
    _: Function, input: Tensor, target: Tensor, margin: float = 1.0, *how: Any, **named: Any
) -> Tensor:
    input = widened(input)
    loss = torch.where(target != 1, _hinge(margin - input), 0.0) + torch.where(target != -1, input, 0.0)
    return reduced(loss, reduction_of(*how, **named))


def _cosine_embedding(
    _: Function, input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0, *how: Any, **named: Any
) -> Tensor:
    one, other, dim = widened(input1), widened(input2), min(input1.dim() - 1, 1)
    squares = [each.square().sum(dim) + _SMALLEST_SQUARE for each in (one, other)]
    cosine = (one * other).sum(dim) / (squares[0] * squares[1]).sqrt()
    loss = torch.where(target == 1, 1 - cosine, torch.where(target == -1, _hinge(cosine - margin), 0.0))
    return reduced(loss, reduction_of(*how, **named))


def _triplet_by_distance(
    _: Function,
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Function | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    distance = distance_function or functional.pairwise_distance
    near, far = distance(anchor, positive), distance(anchor, negative)
    if swap:
        far = torch.minimum(far, distance(positive, negative))
    return reduced(_hinge(margin + near - far), reduction)


def _triplet(
    todays: Function,
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    *how: Any,
    **named: Any,
) -> Tensor:
    return _triplet_by_distance(
        todays,
        *map(widened, (anchor, positive, negative)),
        distance_function=partial(functional.pairwise_distance, p=p, eps=eps),
        margin=margin,
        swap=swap,
        reduction=reduction_of(*how, **named),
    )


def _with_any_margin(todays: Function, self: Any, margin: float = 1.0, *args: Any, **kwargs: Any) -> None:
    todays(self, *((1.0, *args) if args else ()), **kwargs)
    self.margin = margin


def apply(changes: Changes) -> None:
    restore(changes, functional, "margin_ranking_loss", _ranking)
    restore(changes, functional, "hinge_embedding_loss", _hinge_embedding)
    restore(changes, functional, "cosine_embedding_loss", _cosine_embedding)
    restore(changes, functional, "triplet_margin_loss", _triplet)
    restore(changes, functional, "triplet_margin_with_distance_loss", _triplet_by_distance)
    for layer in nn.TripletMarginLoss, nn.TripletMarginWithDistanceLoss:
        wrap(changes, layer, "__init__", _with_any_margin)
