"""Which dimension `dropout2d` and `dropout3d` took for the channels of an input with too few dimensions."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from compat.drift.patching import Changes, Function
from compat.drift.training.calls import restore
from compat.releases.libraries.torch import TorchBehaviour


def _dropout3d(todays: Function, input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Today's takes a batch of images for one volume, and so drops whole samples."""
    if input.dim() == 5 or not 0 <= p <= 1:
        return todays(input, p, training, inplace)
    return (torch.feature_dropout_ if inplace else torch.feature_dropout)(input, p, training)


def _dropout2d(todays: Function, input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    if input.dim() == 4:
        return todays(input, p, training, inplace)
    return todays(input[None], p, training, inplace)[0]


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.dropout3d_needs_batch:
        restore(changes, functional, "dropout3d", _dropout3d)
    if old_torch.dropout2d_adds_batch:
        restore(changes, functional, "dropout2d", _dropout2d)
