"""Reading and writing files through soundfile, with SoX's arithmetic: every sample passes through 32 bits."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from compat.diagnostics import warn_difference
from compat.drift.notices import Notice
from compat.errors import user_error

OTHER_MP3_DECODER = Notice(
    "MP3 files are read by another decoder than in the old torchaudio, so the samples differ slightly and may start "
    "earlier. To get the old samples, convert the files to WAV with SoX."
)
FULL_SCALE = 2**31
# For each of soundfile's kinds of samples: torchaudio's name for it, its bits, and the dtype that holds it.
KINDS = {
    "PCM_U8": ("PCM_U", 8, torch.uint8),
    "PCM_S8": ("PCM_S", 8, torch.int16),
    "PCM_16": ("PCM_S", 16, torch.int16),
    "PCM_24": ("PCM_S", 24, torch.int32),
    "PCM_32": ("PCM_S", 32, torch.int32),
    "FLOAT": ("PCM_F", 32, torch.float32),
    "DOUBLE": ("PCM_F", 64, torch.float64),
    "ULAW": ("ULAW", 8, torch.float32),
    "ALAW": ("ALAW", 8, torch.float32),
    "VORBIS": ("VORBIS", 0, torch.float32),
    "OPUS": ("OPUS", 0, torch.float32),
    "MPEG_LAYER_III": ("MP3", 0, torch.float32),
}
_UNKNOWN = ("UNKNOWN", 0, torch.float32)
_FORMATS = {"SPH": "NIST", "NIS": "NIST", "VORBIS": "OGG", "AIF": "AIFF"}
_COMPRESSED = {"OGG": "VORBIS", "MP3": "MPEG_LAYER_III"}
_WAVE_FORMATS = ("WAV", "WAVEX")


class UnreadableAudio(RuntimeError, OSError):
    """The old backends raised the one or the other."""


@dataclass(frozen=True)
class Header:
    sample_rate: int
    num_frames: int
    num_channels: int
    bits_per_sample: int
    encoding: str
    dtype: torch.dtype  # of the samples, where they are not normalized


def _soundfile() -> Any:
    try:
        import soundfile
    except ImportError:
        message = "Old torchaudio's files are served through soundfile. Run `lightning-compat setup`, or install it."
        raise user_error(ImportError(message)) from None
    return soundfile


@contextmanager
def _opened(source: Any) -> Iterator[Any]:
    soundfile = _soundfile()
    try:
        file = soundfile.SoundFile(os.fspath(source) if isinstance(source, os.PathLike) else source)
    except RuntimeError as error:
        is_missing = isinstance(source, str | os.PathLike) and not os.path.isfile(source)
        cause = "There is no such file." if is_missing else f"{error} If it holds audio, convert it to WAV or FLAC."
        raise user_error(UnreadableAudio(f"{source} cannot be read. {cause}")) from None
    with file:
        yield file


def _header(file: Any) -> Header:
    encoding, bits, dtype = KINDS.get(file.subtype, _UNKNOWN)
    if encoding == "MP3":
        OTHER_MP3_DECODER.give()
    dtype = dtype if file.format in _WAVE_FORMATS else torch.float32
    return Header(
        file.samplerate, file.frames, file.channels, bits, "FLAC" if file.format == "FLAC" else encoding, dtype
    )


def header(source: Any) -> Header:
    with _opened(source) as file:
        return _header(file)


def read(source: Any, start: int, count: int, *, like_sox: bool) -> tuple[Tensor, Header]:
    """Doubles from -1 to 1, with a row for each frame. A negative `count` reads to the end."""
    if start < 0 or count < -1:
        raise user_error(ValueError(f"Cannot read {count} frames from frame {start}: frames are counted from 0."))
    with _opened(source) as file:
        found = _header(file)
        if start:
            file.seek(min(start, file.frames))
        frames = torch.from_numpy(file.read(count, "float64", always_2d=True))
    if like_sox and found.encoding in ("PCM_F", "VORBIS"):
        frames = quantized(frames, 16 if found.encoding == "VORBIS" else 32)
    return frames, found


def quantized(frames: Tensor, bits: int) -> Tensor:
    """To the nearest step, upwards from the middle, and clipped."""
    steps = 2 ** (bits - 1)
    return (frames * steps + 0.5).floor().clamp(-steps, steps - 1) / steps


def from_dtype(samples: Tensor) -> Tensor:
    samples = samples.detach().cpu()
    if samples.is_floating_point():
        return samples.double()
    if samples.dtype == torch.uint8:
        return samples.double() / 128 - 1
    if samples.dtype == torch.int64:
        raise user_error(ValueError("Audio samples cannot be int64. Convert them to float32, uint8, int16 or int32."))
    return samples.double() / -torch.iinfo(samples.dtype).min


def to_dtype(frames: Tensor, dtype: torch.dtype) -> Tensor:
    if dtype.is_floating_point:
        return frames.to(dtype)
    bits = torch.iinfo(dtype).bits
    return ((quantized(frames, bits) + (dtype == torch.uint8)) * 2 ** (bits - 1)).to(dtype)


def format_of(target: Any, given: str | None) -> str:
    if given is None and hasattr(target, "write"):
        raise user_error(RuntimeError('To save into a file object, name the format, as in format="wav".'))
    name = (given or os.path.splitext(target)[1][1:]).upper()
    return _FORMATS.get(name, name)


def kind_for(file_format: str, encoding: str | None, bits: int) -> str:
    if file_format in _COMPRESSED:
        return _COMPRESSED[file_format]
    encoding = encoding or ("PCM_U" if bits == 8 and file_format == "WAV" else "PCM_S")
    for kind, (its_encoding, its_bits, _) in KINDS.items():
        if (its_encoding, its_bits) == (encoding, bits) and _soundfile().check_format(file_format, kind):
            return kind
    raise user_error(
        ValueError(f"{file_format} with {bits} bits of {encoding} cannot be written. Save as WAV or FLAC.")
    )


def write(target: Any, frames: Tensor, rate: int, file_format: str, kind: str, *, like_sox: bool) -> None:
    """`frames` are doubles from -1 to 1."""
    encoding, bits, _ = KINDS[kind]
    if file_format in _COMPRESSED:
        warn_difference(
            f"{file_format} files are written by another encoder than in the old torchaudio, and at that encoder's "
            "default quality. Save as WAV or FLAC if the exact samples matter."
        )
    if like_sox:
        frames = quantized(frames, 32)
        if encoding in ("PCM_S", "PCM_U"):
            frames = (quantized(frames, bits) * FULL_SCALE).int()
    target = os.fspath(target) if isinstance(target, os.PathLike) else target
    _soundfile().write(target, frames.contiguous().numpy(), int(rate), kind, format=file_format)
