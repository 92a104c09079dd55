"""`cosine_similarity` guarded against short vectors in other ways, and `pairwise_distance` was over dimension 1."""

from __future__ import annotations

from functools import partial

import torch
from torch import Tensor

from compat.drift.patching import Changes, Function
from compat.drift.training.calls import restore
from compat.drift.training.loss_parts import widened
from compat.releases.libraries.torch import TorchBehaviour


def _unit(vectors: Tensor, dim: int, eps: float) -> Tensor:
    """The bound moved the value of the square, and was not seen by its gradient."""
    square = vectors.square().sum(dim, keepdim=True)
    return vectors / (square + (eps**2 - square.detach()).relu()).sqrt()


def _cosine(guard: str, todays: Function, x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    x1, x2 = widened(x1), widened(x2)
    if not {x1.dtype, x2.dtype} <= {torch.float32, torch.float64}:
        return todays(x1, x2, dim, eps)  # the square of `eps` would be zero
    # Stretching matters only where it gives `dim` another length or another place.
    if x1.dim() != x2.dim() or (x1.dim() and x1.shape[dim] != x2.shape[dim]):
        ran_as_given = guard == "norms_before_broadcast" and all(-x.dim() <= dim < x.dim() for x in (x1, x2))
        x1, x2 = (x1, x2) if ran_as_given else torch.broadcast_tensors(x1, x2)
    if guard == "bounds_squares":
        return (_unit(x1, dim, eps) * _unit(x2, dim, eps)).sum(dim)
    squares = x1.square().sum(dim) * x2.square().sum(dim)
    return (x1 * x2).sum(dim) / squares.clamp_min(eps**2).sqrt()


def _pairwise(
    todays: Function, x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    if max(x1.dim(), x2.dim()) <= 2:
        return todays(x1, x2, p, eps, keepdim)
    return torch.linalg.vector_norm(x1 - x2 + eps, p, 1, keepdim)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    for owner in torch, torch.nn.functional:
        if old_torch.cosine != "todays":
            restore(changes, owner, "cosine_similarity", partial(_cosine, old_torch.cosine))
        if old_torch.distance_is_over_second:
            restore(changes, owner, "pairwise_distance", _pairwise)
