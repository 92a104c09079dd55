"""How Pillow resized: the order of its two passes, its default filter, and its treatment of transparency."""

from __future__ import annotations

import inspect
from functools import partial
from types import ModuleType
from typing import Any, cast

import PIL
from PIL import Image

from compat.drift.notices import Notice
from compat.drift.patching import Changes, Function
from compat.drift.rerouting import reroute, set_default, supplant
from compat.releases.libraries.pillow import PillowBehaviour, pillow_behaviour_of

_FILTERS: Any = getattr(Image, "Resampling", Image)  # on Python 3.10, Pillow may be older than that class
_NEAREST = _FILTERS.NEAREST
_PREMULTIPLIED = {"RGBA": "RGBa", "LA": "La"}
_OTHER_BOXES = Notice(
    "Before Pillow 7, the BOX filter left out a pixel that lay on the edge between two boxes. Today's counts it, so "
    "the resized image can differ. To get the old pixels, resize the files once with the old Pillow."
)


def apply(module: ModuleType, changes: Changes, old_pillow: PillowBehaviour) -> None:
    if module is not Image:
        _restore_operations(module, changes, old_pillow)
        return
    reroute(changes, Image.Image, "resize", partial(_resize, old_pillow))
    if old_pillow.nearest_premultiplies:
        reroute(changes, Image.Image, "transform", _transform)
    if old_pillow.thumbnail != "todays":
        reroute(changes, Image.Image, "thumbnail", partial(_thumbnail, old_pillow))


def _restore_operations(operations: ModuleType, changes: Changes, old_pillow: PillowBehaviour) -> None:
    if old_pillow.padding_is_truncated or pillow_behaviour_of(PIL.__version__).padding_is_truncated:
        whole = int if old_pillow.padding_is_truncated else round
        supplant(changes, operations, "contain", partial(_contain, whole))
        supplant(changes, operations, "pad", partial(_pad, whole))
    if old_pillow.resizes_by_nearest:
        set_default(changes, operations.fit, "method", _NEAREST)
        set_default(changes, operations.scale, "resample", _NEAREST)


def _resize(
    old_pillow: PillowBehaviour,
    todays: Function,
    self: Image.Image,
    size: Any,
    resample: int | None = None,
    box: Any = None,
    reducing_gap: float | None = None,
) -> Image.Image:
    if resample is None and (old_pillow.resizes_by_nearest or ";" in self.mode):
        resample = _NEAREST
    width, height = size = tuple(size)
    box = (0, 0, *self.size) if box is None else tuple(box)
    if size == self.size and box == (0, 0, *size):
        return todays(self, size, resample, box)
    if self.mode in _PREMULTIPLIED and (resample != _NEAREST or old_pillow.nearest_premultiplies):
        return _resize(old_pillow, todays, self.convert(_PREMULTIPLIED[self.mode]), size, resample, box).convert(
            self.mode
        )
    if resample == _FILTERS.BOX and old_pillow.box_filter_drops_ties and min(size) > 0:
        _warn_of_ties(self.size, size)
    if resample == _NEAREST or self.mode in ("1", "P") or min(width, height) < 1 or height >= self.height:
        return todays(self, size, resample, box, reducing_gap)
    if reducing_gap is not None and reducing_gap >= 1:
        self, box = _reduced(self, size, resample, box, reducing_gap)
    return _width_first(todays, self, size, resample, box)


def _width_first(todays: Function, image: Image.Image, size: Any, resample: int | None, box: Any) -> Image.Image:
    """Each pass rounds, so the order shows. Today's Pillow starts with the height where that is quicker."""
    left, top, right, bottom = box
    narrow = todays(image, (size[0], image.height), resample, (left, 0, right, image.height))
    return todays(narrow, size, resample, (0, top, size[0], bottom))


def _reduced(image: Image.Image, size: Any, resample: int | None, box: Any, gap: float) -> tuple[Image.Image, Any]:
    """The first step of a resize with a `reducing_gap`, which averages whole blocks, and where the box then lies."""
    factors = [max(int((box[axis + 2] - box[axis]) / size[axis] / gap), 1) for axis in (0, 1)]
    if factors == [1, 1]:
        return image, box
    part = image._get_safe_box(size, cast(Any, resample or _FILTERS.BICUBIC), box)
    moved = [(edge - part[index % 2]) / factors[index % 2] for index, edge in enumerate(box)]
    return Image.Image.reduce(image, (factors[0], factors[1]), part), moved


def _warn_of_ties(before: tuple[int, int], after: tuple[int, int]) -> None:
    if any(old % new and new % old for old, new in zip(before, after, strict=True)):
        _OTHER_BOXES.give()


def _transform(todays: Function, self: Image.Image, *args: Any, **kwargs: Any) -> Image.Image:
    if self.mode not in _PREMULTIPLIED:
        return todays(self, *args, **kwargs)
    return todays(self.convert(_PREMULTIPLIED[self.mode]), *args, **kwargs).convert(self.mode)


def _thumbnail(
    old_pillow: PillowBehaviour,
    _: Function,
    self: Image.Image,
    size: Any,
    resample: int = _FILTERS.BICUBIC,
    reducing_gap: float | None = 2.0,
) -> None:
    width, height = _thumbnail_size(old_pillow, *self.size, size)
    if (width, height) == self.size:
        return
    box = None
    if old_pillow.thumbnail_loads_in_full:
        self.load()
    elif old_pillow.thumbnail == "truncated":
        self.draft(None, (width, height))
        reducing_gap = None
    elif reducing_gap and (drafted := self.draft(None, (int(width * reducing_gap), int(height * reducing_gap)))):
        box = drafted[1]
    self.im = self.resize((width, height), resample, box, reducing_gap).im
    self._size, self.readonly = (width, height), 0


def _thumbnail_size(old_pillow: PillowBehaviour, width: int, height: int, bounds: Any) -> tuple[int, int]:
    if old_pillow.thumbnail != "closest":
        whole: Function = int if old_pillow.thumbnail == "truncated" else round
        if width > bounds[0]:
            width, height = whole(bounds[0]), max(whole(height * bounds[0] / width), 1)
        if height > bounds[1]:
            width, height = max(whole(width * bounds[1] / height), 1), whole(bounds[1])
        return width, height
    stand_in = Image.new("1", (width, height))
    inspect.unwrap(Image.Image.thumbnail)(stand_in, bounds)
    return stand_in.size


def _contain(whole: Function, image: Image.Image, size: Any, method: int | None = None) -> Image.Image:
    """`whole` rounds the scaled image's second side."""
    width, height = size
    if image.width / image.height > width / height:
        height = whole(image.height / image.width * width)
    elif image.width / image.height < width / height:
        width = whole(image.width / image.height * height)
    return image.resize((width, height), method)


def _pad(
    whole: Function,
    image: Image.Image,
    size: Any,
    method: int | None = None,
    color: Any = None,
    centering: Any = (0.5, 0.5),
) -> Image.Image:
    """`whole` also rounds its place."""
    inner = _contain(whole, image, size, method)
    if inner.size == tuple(size):
        return inner
    padded = Image.new(image.mode, size, color)
    left, top = (whole((size[axis] - inner.size[axis]) * min(max(centering[axis], 0), 1)) for axis in (0, 1))
    padded.paste(inner, (left, top))
    return padded
