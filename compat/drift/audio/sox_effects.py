"""`torchaudio.sox_effects`, on the program `sox`. Its effects are those that torchaudio was built with."""

from __future__ import annotations

import io
import shutil
import subprocess
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from compat.drift.audio import samples
from compat.errors import user_error

_NAMES = """
    allpass band bandpass bandreject bass bend biquad chorus channels compand contrast dcshift deemph delay dither
    divide downsample earwax echo echos equalizer fade fir firfit flanger gain highpass hilbert loudness lowpass
    mcompand norm oops overdrive pad phaser pitch rate remix repeat reverb reverse riaa silence sinc speed stat stats
    stretch swap synth tempo treble tremolo trim upsample vad vol
"""

Effects = Sequence[Sequence[str]]


def apply_effects_tensor(
    tensor: Tensor, sample_rate: int, effects: Effects, channels_first: bool = True
) -> tuple[Tensor, int]:
    frames, rate = _apply(samples.from_dtype(tensor.T if channels_first else tensor), sample_rate, effects)
    return _signal(frames, tensor.dtype, channels_first), rate


def apply_effects_file(
    path: Any, effects: Effects, normalize: bool = True, channels_first: bool = True, format: str | None = None
) -> tuple[Tensor, int]:
    frames, found = samples.read(path, 0, -1, like_sox=True)
    frames, rate = _apply(frames, found.sample_rate, effects)
    return _signal(frames, torch.float32 if normalize else found.dtype, channels_first), rate


class SoxEffectsChain:
    """The interface up to torchaudio 0.7."""

    def __init__(self, normalization: bool = True, channels_first: bool = True) -> None:
        self.normalization, self.channels_first = normalization, channels_first
        self.input_file: Any = None
        self.chain: list[list[str]] = []

    def set_input_file(self, input_file: Any) -> None:
        self.input_file = input_file

    def append_effect_to_chain(self, ename: str, eargs: Any = None) -> None:
        options = eargs if isinstance(eargs, list | tuple) else [] if eargs is None else [eargs]
        self.chain.append([ename.lower(), *map(str, options)])

    def clear_chain(self) -> None:
        self.chain = []

    def sox_build_flow_effects(self) -> tuple[Tensor, int]:
        signal, rate = apply_effects_file(self.input_file, self.chain, channels_first=self.channels_first)
        scale = self.normalization
        return signal if scale is True else signal * (samples.FULL_SCALE / (scale or 1)), rate


def effect_names() -> list[str]:
    """Libraries ask as they are imported, so the answer does not depend on the program."""
    return _NAMES.split()


def _signal(frames: Tensor, dtype: torch.dtype, channels_first: bool) -> Tensor:
    signal = samples.to_dtype(frames, dtype)
    return signal.T.contiguous() if channels_first else signal


def _program() -> str:
    if (program := shutil.which("sox")) is None:
        raise user_error(
            RuntimeError(
                "Today's torchaudio has no SoX effects, so lightning-compat runs the program `sox` for them, and "
                "cannot find it. Install it with `apt install sox` or `conda install -c conda-forge sox`."
            )
        )
    return program


def _apply(frames: Tensor, rate: int, effects: Effects) -> tuple[Tensor, int]:
    if not effects:
        return samples.quantized(frames, 32), rate
    source = io.BytesIO()
    samples.write(source, frames, rate, "AU", "PCM_32", like_sox=True)
    # Told the rate and the channels that the effects lead to, the program adds no effect of its own to undo them.
    final_rate, channels = _outcome(rate, frames.shape[1], effects)
    output = ["-t", "au", "-r", repr(final_rate), *(["-c", str(channels)] if channels else []), "-"]
    words = [str(word) for effect in effects for word in effect]
    command = [_program(), "--no-dither", "-R", "-V1", "-t", "au", "-", *output, *words]
    done = subprocess.run(command, input=source.getvalue(), capture_output=True, check=False)
    if done.returncode:
        raise user_error(
            RuntimeError(f"SoX refused `{' '.join(words)}`: {done.stderr.decode(errors='replace').strip()}")
        )
    return samples.read(io.BytesIO(done.stdout), 0, -1, like_sox=True)[0], int(final_rate)


def _outcome(rate: float, channels: int, effects: Effects) -> tuple[float, int | None]:
    """The rate after `effects`, and the number of channels where the program cannot tell that by itself."""
    widened = None
    for name, *options in effects:
        values = [str(each) for each in options if not (str(each).startswith("-") and str(each)[1:2].isalpha())]
        if name == "rate" and values:
            rate = float(values[-1].removesuffix("k")) * (1000 if values[-1].endswith("k") else 1)
        elif name == "speed" and values:
            rate *= 2 ** (float(values[0][:-1]) / 1200) if values[0].endswith("c") else float(values[0])
        elif name == "pitch" and values:
            rate /= float(f"{2 ** (-float(values[0]) / 1200):g}")  # SoX keeps six digits
        elif name in ("channels", "remix") and values:
            channels, widened = int(values[0]) if name == "channels" else len(values), None
        elif name == "reverb" and channels == 1 and (len(values) < 4 or float(values[3])):  # its stereo depth
            channels = widened = 2
    return rate, widened
