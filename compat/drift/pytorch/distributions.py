"""What `torch.distributions` accepted, and the ways that it drew samples."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Number
from typing import Any

import torch
from torch import Tensor, distributions

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import is_eager, wrap
from compat.releases.libraries.torch import TorchBehaviour


def _categorical(_: Function, self: Any, sample_shape: Sequence[int] = ()) -> Tensor:
    shape = self._extended_shape(torch.Size(sample_shape))
    rows = self.probs.expand(*shape, -1)
    return torch.multinomial(rows.reshape(-1, rows.shape[-1]), 1, True).view(shape)


def _binomial(todays: Function, self: Any, sample_shape: Sequence[int] = ()) -> Tensor:
    """Every element flipped as many coins as the one with the most trials."""
    if not is_eager(self.probs):
        return todays(self, sample_shape)
    trials = torch.arange(max(1, int(self.total_count.max())), device=self.probs.device)
    chances = self.probs.detach()[..., None].expand(*self._extended_shape(torch.Size(sample_shape)), len(trials))
    return (torch.bernoulli(chances) * (trials < self.total_count[..., None])).sum(-1)


def _von_mises(todays: Function, self: Any, sample_shape: Sequence[int] = ()) -> Tensor:
    """Today it draws in float64 whatever its own type is, which uses up other random numbers."""
    angles = self.loc.new_empty(self._extended_shape(torch.Size(sample_shape)))
    with torch.no_grad():
        proposal = self._proposal_r.to(angles.dtype)
        return distributions.von_mises._rejection_sample(self.loc, self.concentration, proposal, angles)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    changes.replace(distributions.utils, "_Number", Number)  # which takes in NumPy's scalars
    wrap(changes, distributions.VonMises, "sample", _von_mises)
    if not old_torch.distributions_validate:
        changes.replace(distributions.Distribution, "_validate_args", False)
    if old_torch.categorical_draws_by_sample:
        wrap(changes, distributions.Categorical, "sample", _categorical)
    if old_torch.binomial_flips_coins:
        wrap(changes, distributions.Binomial, "sample", _binomial)
