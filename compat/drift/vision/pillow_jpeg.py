"""The pixels of JPEG files, which Pillow's wheels once decoded with libjpeg 9 and now decode with libjpeg-turbo."""

from __future__ import annotations

import ctypes
import io
import tempfile
from functools import cache, partial
from types import ModuleType
from typing import Any

import PIL

from compat.drift.callers import called_by_project
from compat.drift.notices import Notice
from compat.drift.patching import Changes, Function
from compat.drift.rerouting import reroute
from compat.releases.libraries.pillow import JPEGLIB, PillowBehaviour, pillow_behaviour_of

_DIFFERS = "Pillow before 9.0 decoded JPEG files like this one differently than later versions do, so pixels differ."
_NO_DECODER = Notice(
    f"{_DIFFERS} To get the old pixels, run `lightning-compat setup`, or `pip install jpeglib=={JPEGLIB}`."
)
_NOT_RESTORED = Notice(f"{_DIFFERS} To get the project's pixels, convert the files to PNG with the project's Pillow.")
_OTHER_ENCODER = Notice(
    "Pillow before 9.0 compressed JPEG differently than later versions do. If these images are read back as inputs, "
    "as in a JPEG augmentation, their pixels differ from the old ones."
)
_LIBJPEG = "9d"  # the wheels before Pillow 7.1 had 9c, which gives the same pixels
_COLOUR_SPACES = {"L": 1, "RGB": 2, "YCbCr": 3, "CMYK": 4}  # libjpeg's number for each of Pillow's modes
_END_OF_IMAGE = b"\xff\xd9"


def apply(module: ModuleType, changes: Changes, old_pillow: PillowBehaviour) -> None:
    if old_pillow.decodes_with_libjpeg == pillow_behaviour_of(PIL.__version__).decodes_with_libjpeg:
        return
    if module.__name__ == "PIL.JpegImagePlugin":
        reroute(changes, module.JpegImageFile, "load", partial(_load, old_pillow.decodes_with_libjpeg))
    else:
        reroute(changes, module.Image, "save", _save)


def _save(todays: Function, self: Any, fp: Any, format: str | None = None, **params: Any) -> None:
    """An augmentation compresses in memory. A file is taken for a picture that people look at."""
    if isinstance(fp, io.BytesIO) and str(format).upper() == "JPEG" and self.mode != "L" and called_by_project():
        _OTHER_ENCODER.give()
    todays(self, fp, format, **params)


def _load(wants_libjpeg: bool, todays: Function, self: Any) -> Any:
    """Pillow decodes the file first, so that what it accepts, raises and closes stays its own affair."""
    if not self.tile:
        return todays(self)
    is_scaled = self.decoderconfig[:1] > (1,)
    # Both libraries give the same gray, but each smooths an unfinished progressive file in its own way.
    if self.layers == 1 and not (is_scaled or self.info.get("progressive")):
        return todays(self)
    raw_mode, forced_space = self.tile[0][3]
    if not wants_libjpeg or is_scaled or forced_space:
        _NOT_RESTORED.give()
        return todays(self)
    if (decoder := _decoder()) is None:
        _NO_DECODER.give()
        return todays(self)
    access, content = _load_and_keep_content(todays, self)
    try:
        self.frombytes(_decode(decoder, content, self), "raw", raw_mode)
    except OSError:
        _NOT_RESTORED.give()
    return access


@cache
def _decoder() -> Any:
    """jpeglib's inner binding. Its public reader keeps a file's markers in globals, which threads would share."""
    try:
        import jpeglib

        if jpeglib.__version__ != JPEGLIB:
            return None
        decoder: Any = type("Decoder", (jpeglib._bind.CJpegLib,), {})  # so that jpeglib's own choice of version stays
        decoder.set_version(_LIBJPEG)
    except (ImportError, OSError, RuntimeError):
        return None
    return decoder


def _load_and_keep_content(todays: Function, image: Any) -> tuple[Any, bytes]:
    read, blocks = image.load_read, []

    def read_and_keep(count: int) -> bytes:
        blocks.append(read(count))
        return blocks[-1]

    image.load_read = read_and_keep
    try:
        return todays(image), b"".join(blocks)
    finally:
        del image.load_read


def _decode(decoder: Any, content: bytes, image: Any) -> bytes:
    with tempfile.NamedTemporaryFile(suffix=".jpg") as file:
        file.write(content + _END_OF_IMAGE)  # Pillow may stop reading at the last row
        file.flush()
        # jpeglib's decoding step trusts the buffer's size, and closes a stray pointer if the header is refused.
        if _size_of(decoder, file.name) != image.size:
            raise OSError("libjpeg finds another size in this file than Pillow does")
        pixels = ctypes.create_string_buffer(image.width * image.height * len(image.getbands()))
        decoder.read_jpeg_spatial(
            srcfile=file.name,
            spatial=pixels,
            out_color_space=_COLOUR_SPACES[image.mode],
            dither_mode=-1,  # libjpeg's default, here and in the next
            dct_method=-1,
            **dict.fromkeys(("colormap", "in_colormap", "flags")),
        )
    return bytes(pixels)


def _size_of(decoder: Any, path: str) -> tuple[int, int]:
    sides = (ctypes.c_int * 2)()
    decoder.read_jpeg_info(
        srcfile=path,
        image_dims=sides,
        num_scans=(ctypes.c_int * 1)(),
        **dict.fromkeys(("block_dims", "num_components", "samp_factor", "jpeg_color_space", "flags")),
        **dict.fromkeys(("marker_lengths", "marker_types", "huffman_bits", "huffman_values")),
    )
    return sides[1], sides[0]
