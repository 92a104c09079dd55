"""From a spectrum of magnitudes back to a signal, and from mels back to such a spectrum."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from compat.drift.patching import Function

_GRIFFIN_LIM = "n_fft n_iter win_length hop_length window_fn power normalized wkwargs momentum length rand_init"
_GRIFFINLIM = "specgram window n_fft hop_length win_length power normalized n_iter momentum length rand_init"
_DESCENT = {"max_iter": 100_000, "tolerance_loss": 1e-5, "tolerance_change": 1e-8, "sgdargs": None}
_INVERSE_MELS = ("n_stft", "n_mels", "sample_rate", "f_min", "f_max", *_DESCENT, "norm", "mel_scale")


def make_griffin_lim(todays: Function, self: Any, /, *args: Any, **kwargs: Any) -> None:
    given = dict(zip(_GRIFFIN_LIM.split(), args, strict=False), **kwargs)
    given.pop("normalized", None)  # it never had an effect
    todays(self, **given)


def damp_momentum(self: Any) -> None:
    self.momentum /= 1 + self.momentum


def griffinlim(todays: Function, /, *args: Any, **kwargs: Any) -> Tensor:
    """Today's transform calls it without `normalized`."""
    names = _GRIFFINLIM.split()
    if len(args) + len(kwargs) < len(names):
        names.remove("normalized")
    given = dict(zip(names, args, strict=False), **kwargs)
    framing = {name: given[name] for name in ("n_fft", "hop_length", "win_length", "window")}
    specgram, inertia = given["specgram"], given["momentum"] / (1 + given["momentum"])
    sizes = specgram.reshape(-1, *specgram.shape[-2:]).pow(1 / given["power"])
    phases = 2 * math.pi * torch.rand(sizes.shape) if given["rand_init"] else torch.zeros(sizes.shape)
    spectra, before = torch.polar(sizes, phases.to(sizes)), torch.zeros_like(sizes)
    for _ in range(given["n_iter"]):
        rebuilt = torch.stft(torch.istft(spectra, **framing, length=given["length"]), **framing, return_complex=True)
        direction, before = rebuilt - inertia * before, rebuilt
        spectra = sizes * direction / (direction.abs() + 1e-16)
    return torch.istft(spectra, **framing, length=given["length"]).reshape(*specgram.shape[:-2], -1)


def make_inverse_mel_scale(todays: Function, self: Any, /, *args: Any, **kwargs: Any) -> None:
    given = dict(zip(_INVERSE_MELS, args, strict=False), **kwargs)
    descent = {name: given.pop(name, default) for name, default in _DESCENT.items()}
    todays(self, **given)
    if "driver" not in given:  # whoever names one means today's least squares
        vars(self).update(descent)


def invert_mels(todays: Function, self: Any, melspec: Tensor) -> Tensor:
    """By gradient descent from a random spectrum, which is kept from going negative."""
    if not hasattr(self, "max_iter"):
        return todays(self, melspec)
    wanted = melspec.detach().reshape(-1, *melspec.shape[-2:]).mT
    guess = torch.rand(*wanted.shape[:2], len(self.fb), dtype=wanted.dtype, device=wanted.device, requires_grad=True)
    optimizer, last = torch.optim.SGD([guess], **self.sgdargs or {"lr": 0.1, "momentum": 0.9}), math.inf
    for _ in range(self.max_iter):
        with torch.no_grad():
            errors = guess @ self.fb - wanted
            guess.grad = errors @ self.fb.T * (2 / math.prod(errors.shape[:2]))
            optimizer.step()
            guess.clamp_(min=0)
        loss = float(errors.square().sum(-1).mean())
        if loss < self.tolerance_loss or abs(last - loss) < self.tolerance_change:
            break
        last = loss
    return guess.detach().mT.reshape(*melspec.shape[:-2], -1, melspec.shape[-1])
