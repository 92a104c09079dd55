"""The random draws of torchvision's transforms: from which generator, and in which order."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Number
from typing import Any

import torch
from torchvision import transforms
from torchvision.transforms import functional

from compat.drift.patching import Changes, Function
from compat.drift.rerouting import reroute, supplant, warn_of_scripting
from compat.drift.vision.transform_arguments import with_todays_interpolation
from compat.releases.libraries.torchvision import TorchvisionBehaviour

Range = Sequence[float]
_ATTEMPTS = 10
_JITTERED = ("brightness", "contrast", "saturation", "hue")


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    methods: dict[str, Function] = {}
    if old_vision.python_draws_flips:
        methods["RandomHorizontalFlip.forward"] = lambda self, img: functional.hflip(img) if _happens(self) else img
        methods["RandomVerticalFlip.forward"] = lambda self, img: functional.vflip(img) if _happens(self) else img
    if old_vision.erasing_ratio_is_uniform:
        methods["RandomErasing.get_params"] = _erased_by_torch
    if old_vision.python_draws_the_rest:
        methods |= {
            "RandomApply.forward": _apply_all,
            "RandomCrop.get_params": _crop,
            "RandomResizedCrop.get_params": _resized_crop,
            "RandomRotation.get_params": lambda degrees: random.uniform(*degrees),
            "RandomAffine.get_params": _affine,
            "RandomPerspective.get_params": _corners,
            "RandomPerspective.forward": _warp,
            "RandomErasing.get_params": _erased_by_python,
            "RandomErasing.forward": _erase,
        }
    if old_vision.jitter != "todays":
        methods["ColorJitter.get_params"] = _jitter_steps
        methods["ColorJitter.forward"] = _jitter_by_python if old_vision.jitter == "python" else _jitter_in_turn
    if old_vision.counts_three_channels:
        happens = _happens if old_vision.python_draws_the_rest else lambda self: torch.rand(1) < self.p
        reroute(changes, transforms.RandomGrayscale, "forward", partial(_gray, happens), only_adds=True)
    if old_vision.choice_is_unweighted:
        reroute(changes, transforms.RandomChoice, "__call__", _choose)
    if old_vision.elastic_swaps_sides:
        methods["ElasticTransform.get_params"] = _displacement

    for path, method in methods.items():
        kind, _, name = path.partition(".")
        supplant(changes, getattr(transforms, kind), name, method)
        changes.add(getattr(transforms, kind), "__prepare_scriptable__", _scripted_with_todays_draws)


def _scripted_with_todays_draws(self: Any) -> Any:
    warn_of_scripting(type(self).__name__)
    return with_todays_interpolation(self)


def _happens(transform: Any) -> bool:
    return random.random() < transform.p


def _apply_all(self: Any, img: Any) -> Any:
    return transforms.Compose(self.transforms)(img) if random.random() <= self.p else img


def _choose(todays: Function, self: Any, *args: Any) -> Any:
    return random.choice(self.transforms)(*args) if getattr(self, "p", None) is None else todays(self, *args)


def _crop(img: Any, output_size: Sequence[int]) -> tuple[int, int, int, int]:
    width, height = functional.get_image_size(img)
    rows, columns = output_size
    if (rows, columns) == (height, width):
        return 0, 0, height, width
    if rows > height or columns > width:
        raise ValueError(f"A crop of {rows} by {columns} does not fit in an image of {height} by {width}.")
    return random.randint(0, height - rows), random.randint(0, width - columns), rows, columns


def _sides(area: float, ratio: float) -> tuple[int, int]:
    """The sides of a rectangle, of which the first is `ratio` times the second."""
    return round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))


def _resized_crop(img: Any, scale: Range, ratio: Range) -> tuple[int, int, int, int]:
    width, height = functional.get_image_size(img)
    for _ in range(_ATTEMPTS):
        area = random.uniform(*scale) * (width * height)
        columns, rows = _sides(area, math.exp(random.uniform(math.log(ratio[0]), math.log(ratio[1]))))
        if 0 < rows <= height and 0 < columns <= width:
            return random.randint(0, height - rows), random.randint(0, width - columns), rows, columns
    rows = round(width / min(ratio)) if width / height < min(ratio) else height
    columns = round(height * max(ratio)) if width / height > max(ratio) else width
    return (height - rows) // 2, (width - columns) // 2, rows, columns


def _affine(
    degrees: Range, translate: Range | None, scale_ranges: Range | None, shears: Range | None, img_size: Sequence[int]
) -> tuple[float, tuple[float, ...], float, float | list[float]]:
    angle = random.uniform(*degrees)
    shift: tuple[float, ...] = (0, 0)
    if translate is not None:
        reaches = [part * side for part, side in zip(translate, img_size, strict=True)]
        shift = tuple(float(round(random.uniform(-reach, reach))) for reach in reaches)
    scale = 1.0 if scale_ranges is None else random.uniform(*scale_ranges)
    if shears is None:
        return angle, shift, scale, 0.0
    along_x = random.uniform(shears[0], shears[1])
    return angle, shift, scale, [along_x, random.uniform(shears[2], shears[3]) if len(shears) == 4 else 0.0]


def _corners(width: int, height: int, distortion_scale: float) -> tuple[list[Any], list[Any]]:
    def moved_inwards(side: int, is_far: bool) -> int:
        reach = int(distortion_scale * (side // 2))
        return random.randint(0, reach) + (side - 1 - reach if is_far else 0)

    clockwise = (False, False), (True, False), (True, True), (False, True)
    return (
        [(right * (width - 1), low * (height - 1)) for right, low in clockwise],
        [(moved_inwards(width, right), moved_inwards(height, low)) for right, low in clockwise],
    )


def _warp(self: Any, img: Any) -> Any:
    if not _happens(self):
        return img
    corners = self.get_params(*functional.get_image_size(img), self.distortion_scale)
    return functional.perspective(img, *corners, self.interpolation, self.fill)


def _gray(happens: Function, _: Function, self: Any, img: Any) -> Any:
    return functional.rgb_to_grayscale(img, functional.get_image_num_channels(img)) if happens(self) else img


def _erase(self: Any, img: torch.Tensor) -> torch.Tensor:
    if not _happens(self):
        return img
    return functional.erase(
        img, *self.get_params(img, scale=self.scale, ratio=self.ratio, value=self.value), self.inplace
    )


def _hole(img: torch.Tensor, scale: Range, ratio: Range, uniform: Callable[..., float]) -> tuple[int, int] | None:
    height, width = img.shape[-2:]
    for _ in range(_ATTEMPTS):
        rows, columns = _sides(uniform(*scale) * (height * width), uniform(*ratio))
        if rows < height and columns < width:
            return rows, columns
    return None


def _noise(img: torch.Tensor, hole: tuple[int, int]) -> torch.Tensor:
    return torch.randn(img.shape[-3], *hole, dtype=torch.float32)


def _erased_by_python(img: torch.Tensor, scale: Range, ratio: Range, value: Any = 0) -> tuple[Any, ...]:
    if (hole := _hole(img, scale, ratio, random.uniform)) is None:
        return 0, 0, *img.shape[-2:], img
    corner = [random.randint(0, side - part) for side, part in zip(img.shape[-2:], hole, strict=True)]
    if value is None or isinstance(value, str):
        value = _noise(img, hole)
    elif not isinstance(value, Number):
        value = torch.tensor(value, dtype=torch.float32)[:, None, None].expand(-1, *hole)
    return *corner, *hole, value


def _erased_by_torch(img: torch.Tensor, scale: Range, ratio: Range, value: Range | None = None) -> tuple[Any, ...]:
    if (hole := _hole(img, scale, ratio, _uniform_by_torch)) is None:
        return 0, 0, *img.shape[-2:], img
    filling = _noise(img, hole) if value is None else torch.tensor(value)[:, None, None]
    corner = [int(torch.randint(side - part + 1, ())) for side, part in zip(img.shape[-2:], hole, strict=True)]
    return *corner, *hole, filling


def _uniform_by_torch(low: float, high: float) -> float:
    return torch.empty(1).uniform_(low, high).item()


def _adjusting(quality: str, factor: float) -> Function:
    return partial(getattr(functional, f"adjust_{quality}"), **{f"{quality}_factor": factor})


def _jitter_steps(brightness: Range | None, contrast: Range | None, saturation: Range | None, hue: Range | None) -> Any:
    steps = [
        transforms.Lambda(_adjusting(quality, random.uniform(*bounds)))
        for quality, bounds in zip(_JITTERED, (brightness, contrast, saturation, hue), strict=True)
        if bounds is not None
    ]
    random.shuffle(steps)
    return transforms.Compose(steps)


def _jitter_by_python(self: Any, img: Any) -> Any:
    return self.get_params(self.brightness, self.contrast, self.saturation, self.hue)(img)


def _jitter_in_turn(self: Any, img: Any) -> Any:
    for index in torch.randperm(len(_JITTERED)).tolist():
        if (bounds := getattr(self, _JITTERED[index])) is not None:
            img = _adjusting(_JITTERED[index], _uniform_by_torch(*bounds))(img)
    return img


def _displacement(alpha: Range, sigma: list[float], size: list[int]) -> torch.Tensor:
    """The horizontal displacement was divided by the height, and the vertical one by the width."""
    fields = []
    for strength, spread, side in zip(alpha, sigma, size, strict=True):
        field = 2 * torch.rand(1, 1, *size) - 1
        if spread > 0:
            field = functional.gaussian_blur(field, int(8 * spread + 1) | 1, sigma)
        fields.append(field[:, 0] * strength / side)
    return torch.stack(fields, -1)
