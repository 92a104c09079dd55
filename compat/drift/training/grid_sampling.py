"""`grid_sample` and `affine_grid` aligned corners unless told not to, and a point on the border had a gradient."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from compat.drift.patching import Changes, Function
from compat.drift.training.calls import restore, warn_when_scripted
from compat.releases.libraries.torch import TorchBehaviour


def _grid_sample(
    old_torch: TorchBehaviour,
    todays: Function,
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    if align_corners is None:
        align_corners = old_torch.grids_align_corners
    if align_corners and grid.requires_grad and mode == "bilinear" and padding_mode in ("border", "reflection"):
        # An identity warp lies on the border. Its slope there was the one that padding with zeros gives.
        inside = grid.detach().clamp(-1, 1) if padding_mode == "border" else 1 - ((grid + 1) % 4 - 2).abs()
        grid, padding_mode = torch.where(grid.abs() <= 1, grid, inside), "zeros"
    return todays(input, grid, mode, padding_mode, align_corners)


def _affine_grid(
    old_torch: TorchBehaviour, todays: Function, theta: Tensor, size: Any, align_corners: bool | None = None
) -> Tensor:
    grid = todays(theta, size, True if align_corners is None else align_corners)
    if old_torch.single_row_lies_at_edge and align_corners is None:
        for axis, length in enumerate(reversed(size[2:])):
            if length == 1:
                grid = grid - theta[:, :, axis].reshape(len(theta), *[1] * (len(size) - 2), -1)
    return grid


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.grids_have_slope_on_border:
        restore(changes, functional, "grid_sample", partial(_grid_sample, old_torch))
    if old_torch.grids_align_corners:
        restore(changes, functional, "affine_grid", partial(_affine_grid, old_torch))
        warn_when_scripted(functional.grid_sample)
        warn_when_scripted(functional.affine_grid)
