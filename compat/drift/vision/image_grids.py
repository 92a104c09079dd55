"""`make_grid` and `save_image`: their arguments, and how they normalised."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

import torch
from torchvision import utils

from compat.drift.patching import Changes, Function, renaming
from compat.drift.rerouting import reroute
from compat.releases.libraries.torchvision import TorchvisionBehaviour

_GRID_OPTIONS = ("nrow", "padding", "normalize", "range", "scale_each", "pad_value", "format")


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    reroute(changes, utils, "make_grid", partial(_make_grid, old_vision), only_adds=True)
    reroute(changes, utils, "save_image", partial(_save_image, old_vision), only_adds=True)


def _make_grid(old_vision: TorchvisionBehaviour, todays: Function, *args: Any, **kwargs: Any) -> torch.Tensor:
    if (bounds := kwargs.pop("range", None)) is not None and not old_vision.grid_ignores_range:
        kwargs["value_range"] = bounds
    given = inspect.signature(todays).bind(*args, **kwargs).arguments
    if old_vision.grid_pads_its_range and given.get("normalize") is True:
        images = torch.stack(given["tensor"]) if isinstance(given["tensor"], list) else given["tensor"]
        parts = images if given.get("scale_each") is True and images.ndim == 4 else [images]
        scaled = torch.stack([_normalised(part.detach(), given.get("value_range")) for part in parts])
        given |= {"tensor": scaled.view(images.shape), "normalize": False}
    return todays(**given)


def _normalised(image: torch.Tensor, bounds: tuple[float, float] | None) -> torch.Tensor:
    low, high = bounds or (float(image.min()), float(image.max()))
    return (image.clamp(low, high) - low) / (high - low + 1e-5)


def _save_image(old_vision: TorchvisionBehaviour, todays: Function, *args: Any, **kwargs: Any) -> None:
    if old_vision.save_image_takes_grid_options:
        args, kwargs = args[:2], dict(zip(_GRID_OPTIONS, args[2:], strict=False)) | kwargs
    renaming(filename="fp")(todays, *args, **kwargs)
