"""`interpolate` worked its scale out from the rounded size, and shrank a dimension to its start and not its middle."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.jit._trace import is_tracing
from torch.nn import functional

from compat.drift.patching import Changes, Function
from compat.drift.training.calls import restore, warn_when_scripted
from compat.drift.wrapping import is_eager_on_cpu
from compat.releases.libraries.torch import TorchBehaviour

_BLENDING = ("linear", "bilinear", "trilinear", "bicubic")
_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}
_CUBIC_OVERSHOOT = 0.09375  # half a pixel before the first, the cubic kernel gives the second this weight, negated


def _interpolate(
    old_torch: TorchBehaviour,
    todays: Function,
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    if recompute_scale_factor is None and scale_factor is not None and old_torch.interpolate_recomputes_scale:
        recompute_scale_factor = True
    resize = partial(
        todays,
        mode=mode,
        align_corners=align_corners,
        recompute_scale_factor=recompute_scale_factor,
        antialias=antialias,
    )
    output = resize(input, size, scale_factor)
    if align_corners or antialias or is_tracing():
        return output
    before, after = input.shape[2:], output.shape[2:]
    if mode in ("nearest", "bicubic") and old_torch.resizing_kernels != "todays" and is_eager_on_cpu(input):
        scales = _for_each(None if recompute_scale_factor else scale_factor, after)
        if mode == "bicubic" and before == after and old_torch.resizing_kernels == "plain":
            return input.clone()
        if mode == "nearest" and (input.dtype == torch.float64 or any(map(_is_rounded_away, before, after, scales))):
            return _nearest(old_torch, todays, input, after, scales)
    if not (old_torch.interpolate_shrinks_to_first and mode in _BLENDING and 1 in after):
        return output

    for dim, (old, new) in enumerate(zip(before, after, strict=True), 2):
        if new == 1 < old:
            first, second = input.narrow(dim, 0, 1), input.narrow(dim, 1, 1)
            input = first + _CUBIC_OVERSHOOT * (first - second) if mode == "bicubic" else first
    if scale_factor is not None:
        pairs = zip(_for_each(scale_factor, before), after, strict=True)
        scale_factor = [1.0 if new == 1 else scale for scale, new in pairs]
    return resize(input, size, scale_factor)


def _is_rounded_away(before: int, after: int, scale: float | None) -> bool:
    return scale is not None and after in (before, 2 * before) and after != before * scale


def _nearest(old_torch: TorchBehaviour, todays: Function, input: Tensor, lengths: Any, scales: Any) -> Tensor:
    """The gradient always went to the pixel that the plain kernel reads."""

    def picked(*, plainly: bool) -> Tensor:
        result, precision = input, torch.float64 if input.dtype == torch.float64 and not plainly else torch.float32
        for dim, (length, scale) in enumerate(zip(lengths, scales, strict=True), 2):
            places = torch.arange(input.shape[dim], dtype=precision, device="cpu").view(1, 1, -1)
            by_size = scale is None or (plainly and _is_rounded_away(input.shape[dim], length, scale))
            places = todays(places, length) if by_size else todays(places, None, scale)
            result = result.index_select(dim, places.view(-1).long())
        return result

    result, layout = picked(plainly=True), _CHANNELS_LAST.get(input.dim())
    if old_torch.resizing_kernels == "by_layout" and not (layout and input.is_contiguous(memory_format=layout)):
        result.data = picked(plainly=False).detach()
    return result


def _for_each(scale: Any, lengths: Sequence[int]) -> Sequence[Any]:
    return scale if isinstance(scale, list | tuple) else [scale] * len(lengths)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    restore(changes, functional, "interpolate", partial(_interpolate, old_torch))
    if old_torch.interpolate_recomputes_scale:
        warn_when_scripted(functional.interpolate)
