"""Fourier transforms from before complex tensors: a last dimension of two holds the real and imaginary parts."""

from __future__ import annotations

from collections.abc import Sequence
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from compat.drift.patching import Changes, Function
from compat.drift.pytorch.late_notice import LateNotice
from compat.drift.wrapping import is_eager, wrap
from compat.releases.libraries.torch import TorchBehaviour

_POSITION_OF_RETURN_COMPLEX = 9
_UNDEFINED = LateNotice(
    "No real signal has the spectrum that `irfft` was given here. The old torch left the result for such a spectrum "
    "undefined, so its numbers may have differed from these."
)


def _complex(pairs: Tensor) -> Tensor:
    if pairs.shape[-1:] != (2,):
        raise RuntimeError(f"The last dimension must hold a real and an imaginary part, but the shape is {pairs.shape}")
    return torch.complex(pairs[..., 0], pairs[..., 1])


def _pairs(values: Tensor) -> Tensor:
    return torch.view_as_real(values.resolve_conj()).contiguous()


def _over(signal_ndim: int, normalized: bool) -> dict[str, Any]:
    return {"dim": tuple(range(-signal_ndim, 0)), "norm": "ortho" if normalized else "backward"}


def fft(input: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    return _pairs(torch.fft.fftn(_complex(input), **_over(signal_ndim, normalized)))


def ifft(input: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    return _pairs(torch.fft.ifftn(_complex(input), **_over(signal_ndim, normalized)))


def rfft(input: Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True) -> Tensor:
    transform = torch.fft.rfftn if onesided else torch.fft.fftn
    return _pairs(transform(input, **_over(signal_ndim, normalized)))


def _is_of_real_signal(spectrum: Tensor, signal_ndim: int) -> Tensor:
    """Judged by the zero frequency of the last dimension, which must be symmetric in the others."""
    sums = torch.fft.ifftn(spectrum[..., 0], dim=tuple(range(1 - signal_ndim, 0)))
    return sums.imag.norm() <= 1e-4 * sums.real.norm()


def irfft(
    input: Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True, signal_sizes: Sequence[int] = ()
) -> Tensor:
    spectrum = _complex(input)
    sizes = list(signal_sizes or spectrum.shape[-signal_ndim:])
    if onesided and not signal_sizes:
        sizes[-1] = 2 * sizes[-1] - 1
    signal = torch.fft.irfftn(spectrum, s=sizes, **_over(signal_ndim, normalized))
    if signal_ndim > 1 and is_eager(signal) and not _UNDEFINED.was_given:
        _UNDEFINED.give_if(~_is_of_real_signal(spectrum.detach(), signal_ndim))
    if onesided or not signal.requires_grad:
        return signal
    # The values come from half of a two-sided spectrum, but 1.6 spread the gradient over all of it.
    whole = torch.fft.ifftn(spectrum, **_over(signal_ndim, normalized)).real
    return signal.detach() + (whole - whole.detach())


class _CallableModule(ModuleType):
    """`torch.fft` was a function, and is a module now."""

    __call__ = staticmethod(fft)


def _stft(todays: Function, *args: Any, **kwargs: Any) -> Any:
    signal = args[0] if args else kwargs.get("input")
    is_real = isinstance(signal, Tensor) and not signal.is_complex()
    if not is_real or len(args) > _POSITION_OF_RETURN_COMPLEX or kwargs.get("return_complex") is not None:
        return todays(*args, **kwargs)
    return _pairs(todays(*args, **{**kwargs, "return_complex": True}))


def _istft(todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    is_real = isinstance(input, Tensor) and not input.is_complex()
    return todays(_complex(input) if is_real else input, *args, **kwargs)


def _add_transforms(changes: Changes) -> None:
    for function in ifft, rfft, irfft:
        changes.add(torch, function.__name__, function)
    for function in fft, ifft, rfft, irfft:
        changes.add(Tensor, function.__name__, function)
    changes.on_undo(lambda: setattr(torch.fft, "__class__", ModuleType))
    torch.fft.__class__ = _CallableModule


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.serves_spellings_of_1_6:
        _add_transforms(changes)
    for owner in torch, Tensor:
        wrap(changes, owner, "stft", _stft)
    wrap(changes, torch, "istft", _istft)
