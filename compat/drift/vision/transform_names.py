"""The modules, classes and helpers that `torchvision.transforms` has lost."""

from __future__ import annotations

from types import ModuleType
from typing import Any

import torch
from PIL import Image
from torchvision import transforms
from torchvision.transforms import InterpolationMode, _functional_pil, _functional_tensor, functional

from compat.drift.patching import Changes
from compat.drift.rerouting import names_in
from compat.releases.libraries.torchvision import TorchvisionBehaviour

_FILTERS = ("NEAREST", "BILINEAR", "BICUBIC", "LANCZOS", "HAMMING", "BOX")
_CONSTANTS = (*_FILTERS, "FLIP_LEFT_RIGHT", "FLIP_TOP_BOTTOM", "AFFINE", "PERSPECTIVE")


class Scale(transforms.Resize):  # type: ignore[misc]
    """The first name of `Resize`."""

    __module__ = transforms.transforms.__name__


class RandomSizedCrop(transforms.RandomResizedCrop):  # type: ignore[misc]
    """The first name of `RandomResizedCrop`."""

    __module__ = transforms.transforms.__name__


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    classes = transforms.transforms
    for kind in Scale, RandomSizedCrop:
        changes.add(transforms, kind.__name__, kind)
        changes.add(classes, kind.__name__, kind)
    changes.replace(classes, "__all__", [*classes.__all__, "Scale", "RandomSizedCrop"])
    changes.add(classes, "_get_image_size", functional.get_image_size)
    changes.add(classes, "_pil_interpolation_to_str", {getattr(Image, name): f"PIL.Image.{name}" for name in _FILTERS})

    helpers = {"scale": functional.resize, "_is_tensor_image": _is_tensor_image, "_parse_fill": _parse_fill}
    for name, helper in (helpers | _first_names(functional)).items():
        changes.add(functional, name, helper)

    on_tensors = {
        "resize": _resize_tensor,
        "_compute_output_size": _functional_tensor._compute_affine_output_size,
        **({"rgb_to_grayscale": _gray_plane} if old_vision.grayscale_drops_channel else {}),
    }
    for name, todays, own in (
        ("functional_tensor", _functional_tensor, on_tensors),
        ("functional_pil", _functional_pil, {"resize": functional.resize, "_parse_fill": _parse_fill}),
    ):
        changes.add_module(f"{transforms.__name__}.{name}", **names_in(todays) | _first_names(todays) | own)
    changes.add_module(f"{transforms.__name__}._pil_constants", **{name: getattr(Image, name) for name in _CONSTANTS})


def _first_names(module: ModuleType) -> dict[str, Any]:
    return {f"_{name}": getattr(module, name) for name in ("get_image_size", "get_image_num_channels")}


def _is_tensor_image(img: Any) -> bool:
    return isinstance(img, torch.Tensor) and img.ndim == 3


def _parse_fill(fill: Any, img: Any, min_pil_version: str = "", name: str = "fillcolor") -> dict[str, Any]:
    """The third argument was a version of Pillow at first, and later the name."""
    return _functional_pil._parse_fill(fill, img, min_pil_version if min_pil_version.isalpha() else name)


def _resize_tensor(
    img: torch.Tensor, size: Any, interpolation: Any = "bilinear", max_size: int | None = None, antialias: Any = None
) -> torch.Tensor:
    mode = InterpolationMode(interpolation) if isinstance(interpolation, str) else interpolation
    return functional.resize(img, size, mode, max_size, antialias)


def _gray_plane(img: torch.Tensor) -> torch.Tensor:
    return _functional_tensor.rgb_to_grayscale(img).squeeze(-3)
