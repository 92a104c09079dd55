"""The two interfaces that `load`, `save` and `info` have had: that of the backend "sox", and that of "sox_io"."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

from compat.drift.audio import samples
from compat.errors import user_error
from compat.releases.libraries.torchaudio import TorchaudioBehaviour

_ONLY_SOX = {"out", "normalization", "offset", "signalinfo", "encodinginfo", "filetype", "precision"}
_ONLY_SOX_IO = {"frame_offset", "normalize", "format", "compression", "encoding", "bits_per_sample"}
_BITS_OF_ENCODING = {"PCM_U": 8, "ULAW": 8, "ALAW": 8, "PCM_S": 32, "PCM_F": 32}
_ENCODING_OF_DTYPE = {torch.uint8: "PCM_U", torch.int16: "PCM_S", torch.int32: "PCM_S"}


@dataclass
class AudioMetaData:
    """It also unpacks into the signal's and the encoding's record, which the first interface gave."""

    sample_rate: int
    num_frames: int
    num_channels: int
    bits_per_sample: int = 0
    encoding: str = "UNKNOWN"
    length_counts_channels: bool = True

    def __getitem__(self, index: int) -> SimpleNamespace:
        length = self.num_frames * (self.num_channels if self.length_counts_channels else 1)
        signal = {"channels": self.num_channels, "rate": float(self.sample_rate), "length": length}
        return (
            SimpleNamespace(**signal, precision=self.bits_per_sample or 16),
            SimpleNamespace(encoding=self.encoding, bits_per_sample=self.bits_per_sample),
        )[index]


class Backend:
    """A keyword that only one interface had settles which is meant. Otherwise the backend's name does."""

    def __init__(self, name: str, old_audio: TorchaudioBehaviour) -> None:
        self.name, self._old_audio = name, old_audio
        self._like_sox = name != "soundfile"
        self._is_first = name == "sox" or (name == "soundfile" and old_audio.soundfile_has_first_interface)

    def load(self, *args: Any, **kwargs: Any) -> tuple[Tensor, int]:
        by_position = len(args) > 1 and isinstance(args[1], int)  # an offset, where the first interface had `out`
        is_first = self._means_first(kwargs) and not by_position
        return (self._load_as_sox if is_first else self._load_as_sox_io)(*args, **kwargs)

    def save(self, *args: Any, **kwargs: Any) -> None:
        (self._save_as_sox if self._means_first(kwargs) else self._save_as_sox_io)(*args, **kwargs)

    def load_wav(self, filepath: Any, *args: Any, **kwargs: Any) -> tuple[Tensor, int]:
        if self._means_first(kwargs):
            return self._load_as_sox(filepath, *args, **{**kwargs, "normalization": 1 << 16})
        return self._load_as_sox_io(
            filepath, *args, **{"normalize": self._old_audio.sox_io_load_wav_normalizes, **kwargs}
        )

    def info(self, filepath: Any, format: str | None = None) -> AudioMetaData:
        found = samples.header(filepath)
        counts = found.sample_rate, found.num_frames, found.num_channels, found.bits_per_sample
        return AudioMetaData(*counts, found.encoding, self._like_sox)

    def _means_first(self, keywords: dict[str, Any]) -> bool:
        return bool(keywords.keys() & _ONLY_SOX) or (self._is_first and not keywords.keys() & _ONLY_SOX_IO)

    def _load_as_sox(
        self,
        filepath: Any,
        out: Tensor | None = None,
        normalization: float | Callable[[Tensor], Any] | None = True,
        channels_first: bool = True,
        num_frames: int = 0,
        offset: int = 0,
        signalinfo: None = None,
        encodinginfo: None = None,
        filetype: str | None = None,
    ) -> tuple[Tensor, int]:
        if signalinfo is not None or encodinginfo is not None:
            raise user_error(
                ValueError(
                    "`signalinfo` and `encodinginfo`, which describe a file without a header, are not supported. "
                    "Convert the file to WAV, or read it with the package soundfile."
                )
            )
        frames, found = samples.read(filepath, offset, num_frames or -1, like_sox=self._like_sox)
        signal = (frames * samples.FULL_SCALE).to(torch.float32 if out is None else out.dtype)
        signal = signal.T if channels_first else signal
        if callable(normalization):
            signal /= normalization(signal)
        elif normalization:
            signal /= samples.FULL_SCALE if normalization is True else normalization
        return signal if out is None else out.set_(signal), found.sample_rate  # type: ignore[call-overload]

    def _load_as_sox_io(
        self,
        filepath: Any,
        frame_offset: int = 0,
        num_frames: int = -1,
        normalize: bool = True,
        channels_first: bool = True,
        format: str | None = None,
    ) -> tuple[Tensor, int]:
        frames, found = samples.read(filepath, int(frame_offset), int(num_frames), like_sox=self._like_sox)
        signal = samples.to_dtype(frames, torch.float32 if normalize else found.dtype)
        signal = signal.T if channels_first else signal
        return signal.contiguous() if self._like_sox else signal, found.sample_rate

    def _save_as_sox(
        self, filepath: Any, src: Tensor, sample_rate: int, precision: int = 16, channels_first: bool = True
    ) -> None:
        """SoX took a signal with any sample beyond 1 for 32-bit integers."""
        frames = _frames(src, channels_first)
        if not self._like_sox:
            frames = samples.from_dtype(frames.int() if frames.dtype == torch.int64 else frames)
        elif (frames := frames.double()).abs().max() > 1:
            frames = frames.trunc() / samples.FULL_SCALE
        file_format = samples.format_of(filepath, None)
        kind = samples.kind_for(file_format, None, precision)
        samples.write(filepath, frames, sample_rate, file_format, kind, like_sox=self._like_sox)

    def _save_as_sox_io(
        self,
        filepath: Any,
        src: Tensor,
        sample_rate: int,
        channels_first: bool = True,
        compression: float | None = None,
        format: str | None = None,
        encoding: str | None = None,
        bits_per_sample: int | None = None,
    ) -> None:
        file_format, bits = samples.format_of(filepath, format), bits_per_sample
        if file_format == "FLAC":
            bits = bits or (24 if self._like_sox else self._old_audio.soundfile_flac_bits)
        elif file_format == "WAV" and encoding is None and bits is None:
            encoding, bits = _ENCODING_OF_DTYPE.get(src.dtype, "PCM_F"), 8 * src.element_size()
        kind = samples.kind_for(file_format, encoding, bits or _BITS_OF_ENCODING.get(encoding or "", 32))
        frames = samples.from_dtype(_frames(src, channels_first))
        like_sox = self._like_sox or not src.is_floating_point()  # integers are never rescaled
        samples.write(filepath, frames, sample_rate, file_format, kind, like_sox=like_sox)


def _frames(signal: Tensor, channels_first: bool) -> Tensor:
    if signal.ndim not in (1, 2):
        raise user_error(
            ValueError(
                "Audio has at most two dimensions, channels and frames, but this tensor has the shape "
                f"{tuple(signal.shape)}."
            )
        )
    signal = signal.detach().cpu()
    return signal[:, None] if signal.ndim == 1 else signal.T if channels_first else signal
