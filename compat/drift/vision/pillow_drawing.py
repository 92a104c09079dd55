"""Drawing and measuring text with Pillow, and a warning for the shapes whose edges have moved."""

from __future__ import annotations

from functools import partial
from types import ModuleType
from typing import Any

import PIL

from compat.drift.callers import called_by_project
from compat.drift.notices import Notice
from compat.drift.patching import Changes, Function
from compat.drift.rerouting import reroute
from compat.releases.libraries.pillow import PillowBehaviour, pillow_behaviour_of

_OTHER_EDGES = Notice(
    "The installed Pillow may draw parts of the edge of this shape one pixel away from where the old Pillow did. If "
    "such drawings are your masks or inputs, draw them once with the old Pillow and save them."
)


def apply(module: ModuleType, changes: Changes, old_pillow: PillowBehaviour) -> None:
    """`PIL.Image` is a target only so that the notice is made before workers are forked."""
    installed = pillow_behaviour_of(PIL.__version__)
    if module.__name__ == "PIL.ImageFont":
        _restore_fonts(module, changes)
        if old_pillow.default_font_is_a_bitmap and hasattr(module, "load_default_imagefont"):
            reroute(changes, module, "load_default", partial(_default_font, module.load_default_imagefont))
    elif module.__name__ == "PIL.ImageDraw":
        for name in "textsize", "multiline_textsize":
            changes.add(module.ImageDraw, name, _drawn_size)
        for name in "rectangle", "ellipse":
            reroute(changes, module.ImageDraw, name, _with_corners_in_order)
        moved = ["polygon"] if old_pillow.polygons != installed.polygons else []
        moved += ["ellipse", "arc", "chord", "pieslice"] if old_pillow.draws_other_ellipses else []
        for name in moved:
            reroute(changes, module.ImageDraw, name, _with_warning)


def _restore_fonts(fonts: ModuleType, changes: Changes) -> None:
    for kind in fonts.ImageFont, fonts.FreeTypeFont, fonts.TransposedFont:
        changes.add(kind, "getsize", _size)
    changes.add(fonts.FreeTypeFont, "getoffset", lambda self, text: self.getbbox(text)[:2])
    changes.add(fonts.FreeTypeFont, "getsize_multiline", _size_of_lines)
    for layout in getattr(fonts, "Layout", ()):
        changes.add(fonts, f"LAYOUT_{layout.name}", layout)


def _default_font(bitmap: Function, todays: Function, size: float | None = None) -> Any:
    return bitmap() if size is None else todays(size)


def _size(
    self: Any, text: str, direction: Any = None, features: Any = None, language: Any = None, stroke_width: int = 0
) -> tuple[int, int]:
    _, _, right, bottom = self.getbbox(text, direction=direction, features=features, language=language)
    return right + 2 * stroke_width, bottom + 2 * stroke_width


def _size_of_lines(
    self: Any, text: str, direction: Any = None, spacing: int = 4, *args: Any, **kwargs: Any
) -> tuple[int, int]:
    widths = [_size(self, line, direction, *args, **kwargs)[0] for line in text.split("\n")]
    return max(widths), len(widths) * (_size(self, "A", direction, *args, **kwargs)[1] + spacing) - spacing


def _drawn_size(
    self: Any, text: str, font: Any = None, spacing: int = 4, direction: Any = None, *args: Any, **kwargs: Any
) -> tuple[int, int]:
    font = font or self.getfont()
    if "\n" in text:
        return _size_of_lines(font, text, direction, spacing, *args, **kwargs)
    return _size(font, text, direction, *args, **kwargs)


def _with_corners_in_order(todays: Function, self: Any, xy: Any, *args: Any, **kwargs: Any) -> None:
    """A box could be given by any two opposite corners, as a detector's early predictions are."""
    try:
        todays(self, xy, *args, **kwargs)
    except ValueError as error:
        if "must be greater" not in str(error):
            raise
        x0, y0, x1, y1 = (*xy[0], *xy[1]) if len(xy) == 2 else xy
        todays(self, (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)), *args, **kwargs)


def _with_warning(todays: Function, *args: Any, **kwargs: Any) -> None:
    if called_by_project():
        _OTHER_EDGES.give()
    todays(*args, **kwargs)
