"""The arguments, defaults and attributes that torchvision's transforms had."""

from __future__ import annotations

import copy
import math
from functools import partial
from numbers import Number
from typing import Any

import numpy as np
import torch
from torchvision import transforms
from torchvision.transforms import InterpolationMode, _presets, functional

from compat.drift.patching import Changes, Function, renaming
from compat.drift.rerouting import reroute, set_default
from compat.releases.libraries.torchvision import TorchvisionBehaviour

_INTERPOLATING = ("Resize", "RandomResizedCrop", "RandomPerspective", "RandomRotation", "RandomAffine")
_RENAMED = {"resample": "interpolation", "fillcolor": "fill"}
# A subclass that has its own `__init__`, and a transform from an old pickle, lack what was added since.
_ADDED_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "Resize": {"max_size": None, "antialias": None},
    "RandomResizedCrop": {"antialias": None},
    "RandomPerspective": {"fill": 0},
    "RandomRotation": {"fill": 0},
    "RandomAffine": {"center": None},
    "RandomChoice": {"p": None},
}


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    add = partial(reroute, changes, only_adds=True)
    if not old_vision.antialiases_tensors:
        kinds = transforms.Resize, transforms.RandomResizedCrop, _presets.ImageClassification
        makers = [kind.__init__ for kind in (*kinds, _presets.SemanticSegmentation)]
        for function in functional.resize, functional.resized_crop, *makers:
            set_default(changes, function, "antialias", None)
    if old_vision.perspective_is_bicubic:
        for function in functional.perspective, transforms.RandomPerspective.__init__:
            set_default(changes, function, "interpolation", InterpolationMode.BICUBIC)

    for name in "crop", "resized_crop":
        add(functional, name, renaming(i="top", j="left", h="height", w="width"))
    add(functional, "rotate", _with_old_spellings)
    add(functional, "affine", partial(_affine, old_vision))
    add(transforms.Pad, "__init__", _make_pad)
    add(transforms.ColorJitter, "_check_input", _jitter_range)
    for name in _INTERPOLATING:
        add(getattr(transforms, name), "__init__", partial(_make_interpolating, old_vision))
    add(transforms.RandomAffine, "__init__", partial(_make_affine, old_vision))
    for name, attributes in _ADDED_ATTRIBUTES.items():
        for attribute, value in attributes.items():
            changes.add(getattr(transforms, name), attribute, value)
    changes.add(transforms.RandomRotation, "resample", _Alias("interpolation"))
    for old, todays in _RENAMED.items():
        changes.add(transforms.RandomAffine, old, _Alias(todays))
    changes.add(transforms.AutoAugment, "transforms", _Alias("policies"))
    if old_vision.interpolation_is_a_number:
        for name in _INTERPOLATING:
            changes.add(getattr(transforms, name), "__prepare_scriptable__", with_todays_interpolation)
    if old_vision.transforms_are_plain_objects:
        _allow_subclasses_without_init(changes)


class _Alias:
    """A second name for an attribute. It is no `property`, since TorchScript would try to compile that."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else getattr(instance, self._name)

    def __set__(self, instance: Any, value: Any) -> None:
        setattr(instance, self._name, value)


def with_todays_interpolation(transform: Any) -> Any:
    """TorchScript takes an `InterpolationMode` only."""
    if isinstance(number := getattr(transform, "interpolation", None), int):
        transform = copy.copy(transform)
        transform.interpolation = functional._interpolation_modes_from_int(number)
    return transform


def _renamed(kwargs: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in kwargs.items() if name not in _RENAMED}
    return kept | {todays: kwargs[old] for old, todays in _RENAMED.items() if kwargs.get(old) is not None}


def _by_name(args: tuple[Any, ...], *last_names: str) -> dict[str, Any]:
    """The arguments from the fifth on, which the old names may override."""
    return dict(zip(("interpolation", "fill", *last_names), args[4:], strict=False))


def _plain(value: Any) -> Any:
    """NumPy's and torch's numbers and arrays, which today's checks refuse, as Python's."""
    return value.tolist() if isinstance(value, (np.generic, np.ndarray, torch.Tensor)) else value


def _with_old_spellings(todays: Function, img: Any, *args: Any, **kwargs: Any) -> Any:
    return todays(img, *map(_plain, args), **{name: _plain(value) for name, value in _renamed(kwargs).items()})


def _affine(old_vision: TorchvisionBehaviour, todays: Function, img: Any, *args: Any, **kwargs: Any) -> Any:
    if old_vision.affine_takes_fillcolor_seventh:
        args, kwargs = args[:4], _by_name(args, "resample", "fillcolor", "center") | kwargs
    return _with_old_spellings(todays, img, *args, **kwargs)


def _make_interpolating(
    old_vision: TorchvisionBehaviour, todays: Function, self: Any, *args: Any, **kwargs: Any
) -> None:
    _with_old_spellings(todays, self, *args, **kwargs)
    if old_vision.interpolation_is_a_number and isinstance(self.interpolation, InterpolationMode):
        self.interpolation = int(functional.pil_modes_mapping[self.interpolation])


def _make_affine(old_vision: TorchvisionBehaviour, todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    if old_vision.affine_takes_fillcolor_seventh:
        args, kwargs = args[:4], _by_name(args, "fillcolor", "resample", "center") | kwargs
    todays(self, *args, **kwargs)
    shear = args[3] if len(args) > 3 else kwargs.get("shear")
    if old_vision.python_draws_the_rest and isinstance(shear, (tuple, list)) and len(shear) == 2:
        self.shear = [*self.shear, 0.0, 0.0]  # which costs a draw


def _make_pad(todays: Function, self: Any, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> None:
    todays(self, padding, 0 if isinstance(fill, str) else fill, padding_mode)
    self.fill = fill


def _jitter_range(todays: Function, self: Any, value: Any, *args: Any, **kwargs: Any) -> list[float] | None:
    if isinstance(value, Number) and "bound" in kwargs:  # a hue of more than 0.5 failed only once it was drawn
        kwargs["bound"] = (-math.inf, math.inf)
    bounds = todays(self, value, *args, **kwargs)
    return None if bounds is None else list(bounds)


def _allow_subclasses_without_init(changes: Changes) -> None:
    """Transforms were no modules, so their subclasses had no need to call `super().__init__()`."""

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        is_module = "_modules" in vars(self)
        return torch.nn.Module.__call__(self, *args, **kwargs) if is_module else self.forward(*args, **kwargs)

    def assign(self: Any, name: str, value: Any) -> None:
        (torch.nn.Module if "_modules" in vars(self) else object).__setattr__(self, name, value)

    for kind in vars(transforms.transforms).values():
        if isinstance(kind, type) and torch.nn.Module in kind.__bases__:
            changes.add(kind, "__call__", call)
            changes.add(kind, "__setattr__", assign)
