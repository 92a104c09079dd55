"""Resampling, and the dither of Kaldi's features."""

from __future__ import annotations

from functools import partial
from inspect import signature
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from compat.diagnostics import warn_difference
from compat.drift.patching import Changes, Function
from compat.drift.rerouting import reroute, set_default
from compat.drift.wrapping import wrap
from compat.releases.libraries.torchaudio import TorchaudioBehaviour

# Today's still takes the first of these, says that nothing changes, and then uses Kaiser's window.
_METHODS = {"sinc_interpolation": "sinc_interp_hann", "kaiser_window": "sinc_interp_kaiser"}
_RATES = ("orig_freq", "new_freq")


def apply(torchaudio: ModuleType, changes: Changes, old_audio: TorchaudioBehaviour) -> None:
    functions = torchaudio.functional
    transform, kaldi = torchaudio.transforms.Resample, torchaudio.compliance.kaldi

    def resample_waveform(waveform: Tensor, orig_freq: float, new_freq: float, *args: Any, **kwargs: Any) -> Tensor:
        if orig_freq == new_freq and old_audio.resamples_without_a_kernel:
            # The filter alone, which is every other sample.
            return functions.resample(waveform, 1, 2, *args, **kwargs)[..., ::2].contiguous()
        return functions.resample(waveform, orig_freq, new_freq, *args, **kwargs)

    def forward(_: Function, self: Any, waveform: Tensor) -> Tensor:
        options = self.lowpass_filter_width, self.rolloff, self.resampling_method, self.beta
        return resample_waveform(waveform, self.orig_freq, self.new_freq, *options)

    wrap(
        changes, functions, "resample", lambda todays, *args, **kwargs: todays(**_read(old_audio, todays, args, kwargs))
    )
    changes.add(kaldi, "resample_waveform", resample_waveform)
    changes.intercept(transform, "__init__", partial(_make_resample, old_audio))
    changes.intercept(transform, "_load_from_state_dict", _load_either_way)
    if old_audio.resamples_without_a_kernel:
        reroute(changes, transform, "forward", forward, only_adds=True)
    if old_audio.dither_takes_one_draw:
        wrap(changes, kaldi, "_get_window", partial(_dithered_frames, kaldi))
    if old_audio.dithers_by_default:
        for function in kaldi.fbank, kaldi.mfcc, kaldi.spectrogram:
            set_default(changes, function, "dither", 1.0)
            set_default(changes, function, "energy_floor", 0.0)


def _read(old_audio: TorchaudioBehaviour, function: Function, args: Any, kwargs: Any) -> dict[str, Any]:
    given = signature(function).bind(*args, **kwargs).arguments
    if given.get("resampling_method") in _METHODS:
        given["resampling_method"] = _METHODS[given["resampling_method"]]
    for name in _RATES:
        if given.get(name, 0) % 1 and (old_audio.resampling_cuts_rates or old_audio.resamples_without_a_kernel):
            if not old_audio.resampling_cuts_rates:
                warn_difference(
                    f"The sample rate {given[name]} is cut to an integer, because today's torchaudio resamples only "
                    "between whole rates. The resampled audio differs a little from the old torchaudio's."
                )
            given[name] = int(given[name])
    return given


def _make_resample(old_audio: TorchaudioBehaviour, todays: Function, /, *args: Any, **kwargs: Any) -> None:
    given = _read(old_audio, todays, args, kwargs)
    self, rounds_late = given["self"], old_audio.kernel_phases_are_doubles and given.get("dtype") is None
    todays(**given | {"dtype": torch.float64} if rounds_late else given)
    if hasattr(self, "kernel"):
        kernel = self.kernel.float() if rounds_late else self.kernel
        self.register_buffer("kernel", kernel, persistent=not old_audio.resamples_without_a_kernel)


def _load_either_way(todays: Function, self: Any, state: dict[str, Tensor], prefix: str, *args: Any) -> None:
    """The kernel follows from the arguments, and only some versions saved it."""
    if "kernel" in self.state_dict():
        state.setdefault(f"{prefix}kernel", self.kernel)
    else:
        state.pop(f"{prefix}kernel", None)
    todays(self, state, prefix, *args)


def _dithered_frames(kaldi: Any, todays: Function, /, *args: Any, **kwargs: Any) -> Any:
    """One uniform draw served as both the radius and the angle of Box and Muller's transform."""
    given = signature(todays).bind(*args, **kwargs).arguments
    if not given["dither"]:
        return todays(**given)
    frames = kaldi._get_strided(given["waveform"], given["window_size"], given["window_shift"], given["snip_edges"])
    draws = torch.rand(frames.shape, dtype=frames.dtype, device=frames.device).clamp(min=torch.finfo().eps)
    frames = frames + (-2 * draws.log()).sqrt() * (2 * torch.pi * draws).cos() * given["dither"]
    end_to_end = {"waveform": frames.flatten(), "window_shift": given["window_size"], "snip_edges": True, "dither": 0}
    return todays(**given | end_to_end)
