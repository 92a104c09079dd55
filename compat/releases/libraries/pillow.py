"""The Pillow that a project ran on, and how it behaved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from compat.releases.libraries.pinned import pinned_version
from compat.releases.libraries.torch import TorchBehaviour
from compat.releases.timeline import before, between, changes, values_at

# jpeglib holds the old versions of libjpeg. Its inner interface is used, so only this version of it will do.
JPEGLIB = "1.0.2"


@dataclass(frozen=True, kw_only=True)
class PillowBehaviour:
    #: Resizing takes the nearest pixel by default.
    resizes_by_nearest: bool = before("7.0")
    #: Conversion to gray rounds down.
    gray_is_truncated: bool = before("7.0")
    #: A thumbnail's size is truncated, rounded, or the closest in shape. Today's also drafts a JPEG file for the size
    #: that was asked for.
    thumbnail: Literal["truncated", "rounded", "closest", "todays"] = changes(
        "truncated", {"7.0": "rounded", "7.1": "closest", "10.4": "todays"}
    )
    #: `thumbnail` loads the whole file, with no draft.
    thumbnail_loads_in_full: bool = between("9.2", "9.3")
    #: The box filter leaves out a pixel that lies on the edge between two boxes.
    box_filter_drops_ties: bool = before("7.0")
    #: Dithering to a palette gives other indices than today's.
    dithers_otherwise: bool = before("9.1")
    #: Even the nearest filter multiplies colours by their alpha.
    nearest_premultiplies: bool = before("8.2")
    #: `point` rounds the entries of its table towards zero.
    tables_are_truncated: bool = before("9.1")
    #: `ImageOps.pad` and `contain` round sizes and places down.
    padding_is_truncated: bool = before("9.3")
    #: The wheels decode JPEG with libjpeg, not libjpeg-turbo.
    decodes_with_libjpeg: bool = before("9.0")
    #: The edges of ellipses differ from today's.
    draws_other_ellipses: bool = before("8.0")
    #: Polygons are filled alike by two versions that have the same number here.
    polygons: int = changes(0, {"9.1": 1, "9.2": 2, "11.1": 3, "11.2": 4})
    #: An image of mode "P" without a palette converts as gray, not as black.
    empty_palette_is_gray: bool = before("10.1")
    #: The default font is a bitmap.
    default_font_is_a_bitmap: bool = before("10.1")
    #: A gray PNG file of 16 bits opens in mode "I".
    opens_deep_png_as_int32: bool = before("10.3")


def pillow_behaviour(torch: TorchBehaviour) -> PillowBehaviour:
    """That of the pinned Pillow, or else of the one that went with `torch`."""
    return pillow_behaviour_of(str(pinned_version("pillow") or torch.pillow))


def pillow_behaviour_of(version: str) -> PillowBehaviour:
    return PillowBehaviour(**values_at(PillowBehaviour, version))
