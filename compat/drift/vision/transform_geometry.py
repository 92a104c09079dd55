"""What resizing, cropping, padding and warping computed in the old torchvision."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from numbers import Number
from typing import Any

import torch
from PIL import Image
from torchvision.transforms import InterpolationMode, _functional_tensor, autoaugment, functional

from compat.drift.patching import Changes, Function
from compat.drift.rerouting import reroute, supplant
from compat.releases.libraries.torchvision import TorchvisionBehaviour

_NEAREST, _BICUBIC = InterpolationMode.NEAREST, InterpolationMode.BICUBIC


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    reroute(changes, functional, "resize", partial(_resize, old_vision), only_adds=not old_vision.resize_truncates)
    reroute(changes, functional, "pad", partial(_pad, old_vision), only_adds=True)  # TorchScript has no Pillow images
    for name, warp in ("rotate", _rotate), ("affine", _affine):
        reroute(
            changes, functional, name, partial(warp, old_vision), only_adds=not old_vision.warps_ignore_fill_of_tensors
        )
    if old_vision.warps_ignore_fill_of_tensors:
        reroute(changes, _functional_tensor, "perspective", _perspective_without_fill)
    if old_vision.centre != "todays":
        supplant(changes, functional, "center_crop", partial(_center_crop, old_vision))
    if old_vision.crop_only_slices:
        reroute(changes, _functional_tensor, "crop", _slice, only_adds=True)
    if old_vision.expands_about_origin:
        supplant(changes, _functional_tensor, "_compute_affine_output_size", _expanded_size)
    if old_vision.perspective_solves_in_float32:
        supplant(changes, functional, "_get_perspective_coeffs", _perspective_coefficients)
    if old_vision.augment_shears_about_centre:
        reroute(changes, autoaugment, "_apply_op", _augment)


def _resize(old_vision: TorchvisionBehaviour, todays: Function, img: Any, size: Any, *args: Any, **kwargs: Any) -> Any:
    short_side = size if isinstance(size, int) else size[0] if len(size) == 1 else None
    if old_vision.resize_stops_at_short_side and short_side == min(functional.get_image_size(img)):
        return img
    if old_vision.resize_truncates and isinstance(img, torch.Tensor) and not img.is_floating_point():
        resized = todays(img.float(), size, *args, **kwargs)
        mode = args[0] if args else kwargs.get("interpolation")
        is_bicubic = mode in (_BICUBIC, functional.pil_modes_mapping[_BICUBIC])
        return (resized.clamp(0, 255) if is_bicubic else resized).to(img.dtype)
    resized = todays(img, size, *args, **kwargs)
    if resized is img and short_side is None:  # the next step may work in place, on what a dataset keeps
        return img.clone() if isinstance(img, torch.Tensor) else img.copy()
    return resized


def _center_crop(old_vision: TorchvisionBehaviour, img: Any, output_size: Any) -> Any:
    sides = [int(output_size)] if isinstance(output_size, Number) else list(output_size)  # type: ignore[call-overload]
    rows, columns = sides * 2 if len(sides) == 1 else sides
    width, height = functional.get_image_size(img)
    top, left = (
        int((margin + 1) / 2) if old_vision.centre == "half_up" else round(margin / 2)
        for margin in (height - rows, width - columns)
    )
    return functional.crop(img, top, left, rows, columns)


def _slice(_: Function, img: torch.Tensor, top: int, left: int, height: int, width: int) -> torch.Tensor:
    return img[..., top : top + height, left : left + width]


def _colour(img: Any, fill: Any, *, packed: bool = False) -> Any:
    """A fill that went to Pillow as it was, such as a colour's name, as one number for each band."""
    if isinstance(img, Image.Image) and (isinstance(fill, str) or (packed and isinstance(fill, int))):
        return Image.new(img.mode, (1, 1), fill).getpixel((0, 0))
    return fill


def _pad(
    old_vision: TorchvisionBehaviour,
    todays: Function,
    img: Any,
    padding: Any,
    fill: Any = 0,
    padding_mode: str = "constant",
) -> Any:
    return todays(img, padding, _colour(img, fill, packed=old_vision.pad_packs_colours), padding_mode)


def _fill_of_warp(old_vision: TorchvisionBehaviour, img: Any, fill: Any, *, packed: bool = False) -> Any:
    is_ignored = old_vision.warps_ignore_fill_of_tensors and isinstance(img, torch.Tensor)
    return None if is_ignored else _colour(img, fill, packed=packed)


def _rotate(
    old_vision: TorchvisionBehaviour,
    todays: Function,
    img: Any,
    angle: float,
    interpolation: Any = _NEAREST,
    expand: bool = False,
    center: Any = None,
    fill: Any = None,
) -> Any:
    if old_vision.rotate_fills_in_rgb and isinstance(img, Image.Image) and isinstance(fill or 0, int):
        fill = {"RGBA": (*[fill or 0] * 3, 255), "P": 0}.get(img.mode, fill)
    return todays(img, angle, interpolation, expand, center, _fill_of_warp(old_vision, img, fill))


def _affine(
    old_vision: TorchvisionBehaviour,
    todays: Function,
    img: Any,
    angle: float,
    translate: Sequence[float],
    scale: float,
    shear: Any,
    interpolation: Any = _NEAREST,
    fill: Any = None,
    center: Any = None,
) -> Any:
    fill = _fill_of_warp(old_vision, img, fill, packed=old_vision.affine_is_off_centre)
    if old_vision.affine_is_off_centre and isinstance(img, Image.Image) and center is None:
        center = [side * 0.5 + 0.5 for side in img.size]
        if old_vision.affine_shears_by_turning:
            matrix = _turned_axes(center, angle, translate, scale, [shear, 0] if isinstance(shear, Number) else shear)
            resample = functional.pil_modes_mapping.get(interpolation, interpolation)
            return functional.F_pil.affine(img, matrix, resample, fill)
    return todays(img, angle, translate, scale, shear, interpolation, fill, center)


def _turned_axes(
    center: Sequence[float], angle: float, translate: Sequence[float], scale: float, shear: Sequence[Any]
) -> list[float]:
    """The inverse of an affine map in which each shear turns one axis further, and leaves its length alone."""
    first, second = (math.radians(angle) + math.radians(each) for each in shear)
    factor = 1.0 / scale / (math.cos(first) * math.cos(second) + math.sin(first) * math.sin(second))
    x, y = (-middle - shift for middle, shift in zip(center, translate, strict=True))
    rows = (math.cos(first), math.sin(first)), (-math.sin(second), math.cos(second))
    matrix = []
    for (along_x, along_y), middle in zip(rows, center, strict=True):
        matrix += [factor * along_x, factor * along_y, factor * along_x * x + factor * along_y * y + middle]
    return matrix


def _perspective_without_fill(todays: Function, *args: Any, **kwargs: Any) -> torch.Tensor:
    return todays(*args[:3], **kwargs | {"fill": None})


def _expanded_size(matrix: list[float], w: int, h: int) -> tuple[int, ...]:
    """The corners were rounded outwards from the image's centre, which for an odd side is not on a pixel's edge."""
    corners = torch.tensor([[x * w, y * h, 1] for x in (-0.5, 0.5) for y in (-0.5, 0.5)], dtype=torch.float32)
    moved = corners @ torch.tensor(matrix, dtype=torch.float32).view(2, 3).T
    moved = (moved / 1e-4).trunc() * 1e-4
    return tuple(int(side) for side in moved.amax(0).ceil() - moved.amin(0).floor())


def _perspective_coefficients(startpoints: Sequence[Any], endpoints: Sequence[Any]) -> list[float]:
    equations = []
    for (u, v), (x, y) in zip(startpoints, endpoints, strict=True):
        equations += [[x, y, 1, 0, 0, 0, -u * x, -u * y, u], [0, 0, 0, x, y, 1, -v * x, -v * y, v]]
    system = torch.tensor(equations, dtype=torch.float32)
    return torch.linalg.lstsq(system[:, :8], system[:, 8], driver="gels").solution.tolist()


def _augment(todays: Function, img: Any, op_name: str, magnitude: float, interpolation: Any, fill: Any) -> Any:
    if op_name not in ("ShearX", "ShearY"):
        return todays(img, op_name, magnitude, interpolation, fill)
    shear = [math.degrees(magnitude) if op_name == axis else 0.0 for axis in ("ShearX", "ShearY")]
    return functional.affine(img, 0.0, [0, 0], 1.0, shear, interpolation, fill)
