"""Images, sound, tables and arrays as the content of a file. It is taken at once, since scripts reuse their figures."""

from __future__ import annotations

import io
import os
import pickle
import sys
import wave
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch

from compat.diagnostics import warn_user

_CHANNELS = (1, 3, 4)
_LOUDEST = 2**15 - 1


@dataclass
class Media:
    content: bytes = field(repr=False)
    suffix: str
    details: dict[str, Any] = field(default_factory=dict)  # such as a caption


def as_media(value: Any) -> Media | None:
    """Convert a value whose type says what kind of file it makes."""
    buffer = io.BytesIO()
    if isinstance(value, Media):
        return value
    if isinstance(value, bytes):
        return Media(value, ".bin")
    if isinstance(value, np.ndarray | torch.Tensor):
        np.save(buffer, as_array(value))
        return Media(buffer.getvalue(), ".npy")
    if (figure := _figure_of(value)) is not None:
        figure.savefig(buffer, format="png")
        return Media(buffer.getvalue(), ".png")
    if _is_a(value, "PIL.Image", "Image"):
        (value.convert("RGB") if value.mode in ("F", "CMYK", "HSV", "YCbCr") else value).save(buffer, format="png")
        return Media(buffer.getvalue(), ".png")
    if _is_a(value, "pandas", "DataFrame") or _is_a(value, "pandas", "Series"):
        return Media(value.to_csv().encode(), ".csv")
    if _is_a(value, "plotly.basedatatypes", "BaseFigure"):
        return Media(value.to_json().encode(), ".json")
    if isinstance(value, io.IOBase):
        content = value.getvalue() if isinstance(value, io.BytesIO | io.StringIO) else value.read()
        return text(content) if isinstance(content, str) else Media(content, ".bin")
    return None


def text(content: str, suffix: str = ".txt", /, **details: Any) -> Media:
    return Media(content.encode(errors="backslashreplace"), suffix, details)


def anything(data: Any, /, **details: Any) -> Media:
    """From a path, an array, or whatever `as_media` knows."""
    if isinstance(data, str | os.PathLike):
        return Media(Path(data).read_bytes(), Path(data).suffix, details)
    media = as_media(data) or (anything(as_array(data)) if isinstance(data, list | tuple) else text(as_text(data)))
    return replace(media, details=media.details | details)


def image(data: Any, /, **details: Any) -> Media:
    """An array that is no picture, or any array where Pillow is missing, is kept as an array."""
    if isinstance(data, np.ndarray | torch.Tensor | list) and find_spec("PIL") is not None:
        from PIL import Image

        pixels = _pixels(as_array(data), is_tensor=isinstance(data, torch.Tensor))
        data = data if pixels is None else Image.fromarray(pixels)
    return anything(data, **details)


def audio(data: Any, sample_rate: float | None, /, **details: Any) -> Media:
    if sample_rate is None or not isinstance(data, np.ndarray | torch.Tensor | list):
        return anything(data, **details)
    samples = np.atleast_1d(as_array(data).squeeze())
    if samples.dtype.kind != "f" and samples.dtype != np.int16:
        return anything(data, sample_rate=sample_rate, **details)
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(samples.astype(float)).clip(-1, 1) * _LOUDEST
    if samples.ndim > 1 and len(samples) < samples.shape[-1]:
        samples = samples.T
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((samples.shape[1] if samples.ndim > 1 else 1, 2, int(sample_rate), 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return Media(buffer.getvalue(), ".wav", details)


def pickled(value: Any) -> Media:
    return Media(pickle.dumps(value), ".pkl")


def model(value: Any) -> Media:
    """A torch module is kept as its state dict, since one that a Trainer has held may not pickle."""
    if not isinstance(value, torch.nn.Module | Mapping):
        return pickled(value)
    torch.save(value.state_dict() if isinstance(value, torch.nn.Module) else value, buffer := io.BytesIO())
    return Media(buffer.getvalue(), ".pth")


def as_text(value: Any) -> str:
    warn_user(
        f"--local-loggers has no file format for a {type(value).__name__}, so only its text form is logged. To keep "
        "the data, log it as a tensor, an array, an image or a data frame."
    )
    return str(value)


def current_figure() -> Any:
    return sys.modules["matplotlib.pyplot"].gcf() if "matplotlib.pyplot" in sys.modules else None


def as_array(data: Any) -> np.ndarray[Any, Any]:
    if isinstance(data, torch.Tensor):
        data = data.detach().cpu()
        return (data.float() if data.dtype == torch.bfloat16 else data).numpy()
    return np.asarray(data)


def _is_a(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))  # whoever holds one has imported it


def _figure_of(value: Any) -> Any:
    """The figure behind pyplot itself, a figure, an axes, or one of seaborn's grids."""
    if value is not None and value is sys.modules.get("matplotlib.pyplot"):
        return current_figure()
    if _is_a(value, "matplotlib.figure", "Figure"):
        return value
    is_part = _is_a(value, "matplotlib.artist", "Artist") or _is_a(value, "seaborn.axisgrid", "Grid")
    return value.figure if is_part else None


def _pixels(array: np.ndarray[Any, Any], *, is_tensor: bool) -> np.ndarray[Any, Any] | None:
    """Height, width and channels as bytes. The pictures of a batch go side by side."""
    if array.ndim not in (2, 3, 4) or not array.size or array.dtype.kind not in "biuf":
        return None
    batch = array[None, ..., None] if array.ndim == 2 else array[None] if array.ndim == 3 else array
    if array.ndim > 2 and batch.shape[1] in _CHANNELS and (is_tensor or batch.shape[-1] not in _CHANNELS):
        batch = np.moveaxis(batch, 1, -1)
    if batch.shape[-1] not in _CHANNELS:
        return None
    pixels = np.concatenate(batch, axis=1)
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels.astype(float), posinf=0, neginf=0)
        low, high = pixels.min(), pixels.max()
        if low < 0 or high > (1 if is_tensor else 255):
            pixels = (pixels - low) / (high - low or 1) * 255
        elif high <= 1:
            pixels = pixels * 255
    return (pixels[..., 0] if pixels.shape[-1] == 1 else pixels).round().astype(np.uint8)
