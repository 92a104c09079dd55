"""The second names of three resampling filters, which Pillow 10 removed."""

from __future__ import annotations

from types import ModuleType

from compat.drift.patching import Changes


def apply(image: ModuleType, changes: Changes) -> None:
    for old, todays in ("ANTIALIAS", "LANCZOS"), ("LINEAR", "BILINEAR"), ("CUBIC", "BICUBIC"):
        changes.add(image, old, getattr(image, todays))
