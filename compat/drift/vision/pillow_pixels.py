"""The values that Pillow gave when it converted, looked up, blurred and decoded."""

from __future__ import annotations

from functools import partial
from types import ModuleType
from typing import Any

import PIL
from PIL import Image

from compat.drift.notices import Notice
from compat.drift.patching import Changes, Function
from compat.drift.rerouting import reroute
from compat.releases.libraries.pillow import PillowBehaviour, pillow_behaviour_of

_INSTALLED = pillow_behaviour_of(PIL.__version__)
_OTHER_DITHER = Notice(
    "Pillow before 9.1 dithered colours to a palette in another way than today's does, so some pixels get another "
    "index. To get the old ones, convert the files once with the old Pillow."
)


def apply(module: ModuleType, changes: Changes, old_pillow: PillowBehaviour) -> None:
    if module is Image:
        reroute(changes, Image, "fromarray", _fromarray)
        reroute(changes, Image.Image, "convert", partial(_convert, old_pillow))
        if old_pillow.tables_are_truncated:
            reroute(changes, Image.Image, "point", _point)
    elif module.__name__ == "PIL.ImageFilter":
        for kind in module.GaussianBlur, module.BoxBlur:
            reroute(changes, kind, "__init__", _make_blur)
    elif module.__name__ == "PIL.PngImagePlugin":
        if old_pillow.opens_deep_png_as_int32:
            # Today's mode is "I;16", which `ToTensor` reads as signed, so that values from 32768 on turn negative.
            changes.replace(module, "_MODES", {**module._MODES, (16, 0): ("I", "I;16B")})
        changes.replace(module, "_OUTMODES", {"I": module._OUTMODES["I;16"], **module._OUTMODES})


def _fromarray(todays: Function, obj: Any, mode: str | None = None) -> Image.Image:
    """With a mode, the array's bytes were read as that mode, whatever their type."""
    try:
        return todays(obj, mode)
    except (TypeError, ValueError):
        shape: Any = getattr(obj, "shape", ())
        if mode is None or not 1 <= len(shape) <= (2 if Image.getmodebands(mode) == 1 else 3):
            raise
        return Image.frombytes(mode, (shape[1] if len(shape) > 1 else 1, shape[0]), obj.tobytes())


def _convert(
    old_pillow: PillowBehaviour, todays: Function, self: Image.Image, mode: str | None = None, *args: Any, **kwargs: Any
) -> Image.Image:
    if self.mode == "P" and old_pillow.empty_palette_is_gray and not self.getpalette():
        self = self.copy()  # a mask that was made from an array, which would turn black
        self.putpalette([level for level in range(256) for _ in "RGB"])
    converted = todays(self, mode, *args, **kwargs)
    if args or kwargs:
        return converted
    if old_pillow.gray_is_truncated and mode in ("L", "LA", "I") and self.mode in ("RGB", "RGBA", "RGBX", "P"):
        _truncate_gray(converted, todays(self, "RGB"))
    elif (self.mode, mode) == ("RGB", "P") and old_pillow.dithers_otherwise != _INSTALLED.dithers_otherwise:
        _OTHER_DITHER.give()
    return converted


def _truncate_gray(gray: Image.Image, colours: Image.Image) -> None:
    import numpy as np

    pixels = np.array(gray)
    (pixels[..., 0] if gray.mode == "LA" else pixels)[...] = np.asarray(colours) @ np.array([19595, 38470, 7471]) >> 16
    gray.frombytes(pixels.tobytes())


def _point(todays: Function, self: Image.Image, lut: Any, mode: str | None = None) -> Image.Image:
    if mode == "F" or isinstance(lut, Image.ImagePointHandler) or (callable(lut) and self.mode in ("I", "I;16", "F")):
        return todays(self, lut, mode)
    return todays(self, (lambda level: int(lut(level))) if callable(lut) else [int(each) for each in lut], mode)


def _make_blur(todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    """Today's blur fails on a radius that is one of NumPy's or torch's numbers."""
    plain = [each.tolist() if hasattr(each, "tolist") else each for each in (*args, *kwargs.values())]
    todays(self, *plain[: len(args)], **dict(zip(kwargs, plain[len(args) :], strict=True)))
