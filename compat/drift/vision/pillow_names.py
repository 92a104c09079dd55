"""The names that Pillow has removed."""

from __future__ import annotations

from types import ModuleType

import PIL

from compat.drift.patching import Changes


def apply(module: ModuleType, changes: Changes) -> None:
    if module.__name__ == "PIL.ImageMath":
        changes.add(module, "eval", getattr(module, "unsafe_eval", None))
        return
    for old, todays in ("ANTIALIAS", "LANCZOS"), ("LINEAR", "BILINEAR"), ("CUBIC", "BICUBIC"):
        changes.add(module, old, getattr(getattr(module, "Resampling", module), todays))
    for number, name in enumerate(("NORMAL", "SEQUENCE", "CONTAINER")):
        changes.add(module, name, number)
    changes.add(module, "isImageType", lambda value: hasattr(value, "im"))
    for owner in PIL, module:
        changes.add(owner, "PILLOW_VERSION", PIL.__version__)
