"""The draws of torch 1.x's `multinomial` on the CPU, and so those of `Categorical.sample()`."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import is_eager_on_cpu, wrap
from compat.releases.libraries.torch import TorchBehaviour


def _can_give(weights: Tensor, count: int) -> bool:
    if weights.dtype not in (torch.float32, torch.float64) or weights.dim() not in (1, 2) or count < 1:
        return False
    return bool(weights.numel() and (weights.isfinite() & (weights >= 0)).all() and (weights > 0).any(-1).all())


def _by_totals(weights: Tensor, count: int, generator: Any) -> Tensor:
    """Each draw falls among the running totals, from which its category's share is then taken out."""
    totals = weights.cumsum(-1)
    totals = totals / totals[..., -1:]
    draws = weights.new_empty((*weights.shape[:-1], count), dtype=torch.float64).uniform_(generator=generator)
    places, chosen = torch.arange(weights.shape[-1], device="cpu"), []
    for draw in draws.split(1, -1):
        place = (totals < draw).sum(-1, keepdim=True).clamp_(max=len(places) - 1)
        chosen.append(place)
        if len(chosen) < count:
            share = totals.gather(-1, place) - totals.gather(-1, (place - 1).clamp_(min=0)) * (place > 0)
            totals = (totals - share * (places >= place)) / (1 - share)
    return torch.cat(chosen, -1)


def _multinomial(
    old_torch: TorchBehaviour,
    todays: Function,
    input: Tensor,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Any = None,
    **out: Any,
) -> Any:
    is_as_it_was = num_samples > 1 if replacement else old_torch.multinomial == "exponentials"
    if is_as_it_was or out or not (is_eager_on_cpu(input) and _can_give(input, num_samples)):
        return todays(input, num_samples, replacement, generator=generator, **out)
    weights = input.detach()
    if not replacement and old_torch.multinomial == "logarithms" and num_samples <= weights.shape[-1]:
        keys = weights.new_empty(weights.shape).uniform_(generator=generator).log() / weights
        return keys.topk(num_samples).indices
    if ((weights > 0).sum(-1) < num_samples).any():
        return todays(input, num_samples, replacement, generator=generator)
    return _by_totals(weights, num_samples, generator)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    for owner in torch, Tensor:
        wrap(changes, owner, "multinomial", partial(_multinomial, old_torch))
