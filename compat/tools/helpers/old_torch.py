"""Functions that torch and Python have removed or changed."""

import collections
import inspect
from typing import Any

import torch

_SCHEDULERS_START_FROM_BASE = True


def _transformed(transform: Any, values: torch.Tensor, signal_ndim: int, normalized: bool, **options: Any) -> Any:
    return transform(values, dim=list(range(-signal_ndim, 0)), norm="ortho" if normalized else None, **options)


def as_complex(values: torch.Tensor) -> torch.Tensor:
    """From a last dimension that holds the real and the imaginary part. A complex tensor stays as it is."""
    return values if values.is_complex() else torch.complex(*values.unbind(-1))


def fft_as_pairs(input: torch.Tensor, signal_ndim: int, normalized: bool = False) -> torch.Tensor:
    """The old `torch.fft`, whose complex numbers are pairs in the last dimension."""
    return torch.view_as_real(_transformed(torch.fft.fftn, as_complex(input), signal_ndim, normalized)).contiguous()


def ifft_as_pairs(input: torch.Tensor, signal_ndim: int, normalized: bool = False) -> torch.Tensor:
    """The old `torch.ifft`, whose complex numbers are pairs in the last dimension."""
    return torch.view_as_real(_transformed(torch.fft.ifftn, as_complex(input), signal_ndim, normalized)).contiguous()


def rfft_as_pairs(input: torch.Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True) -> Any:
    """The old `torch.rfft`, whose complex numbers are pairs in the last dimension."""
    spectrum = _transformed(torch.fft.rfftn if onesided else torch.fft.fftn, input, signal_ndim, normalized)
    return torch.view_as_real(spectrum.resolve_conj()).contiguous()


def irfft_as_pairs(
    input: torch.Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True, signal_sizes: Any = ()
) -> torch.Tensor:
    """The old `torch.irfft`, whose complex numbers are pairs in the last dimension."""
    spectrum = as_complex(input)
    *others, last = spectrum.shape[-signal_ndim:]
    sizes = list(signal_sizes) or [*others, 2 * last - 1 if onesided else last]
    signal = _transformed(torch.fft.irfftn, spectrum, signal_ndim, normalized, s=sizes)
    if not onesided and signal.requires_grad:  # the gradient reached both halves of the spectrum
        both = _transformed(torch.fft.ifftn, spectrum, signal_ndim, normalized).real
        return both + (signal - both).detach()
    return signal


_Eigen = collections.namedtuple("_Eigen", "eigenvalues eigenvectors")
_Solution = collections.namedtuple("_Solution", "solution LU")


def symeig(input: torch.Tensor, eigenvectors: bool = False, upper: bool = True) -> Any:
    """The old `torch.symeig`. It always gives the vectors too."""
    return torch.linalg.eigh(input, UPLO="U" if upper else "L")


def eig_as_pairs(input: torch.Tensor, eigenvectors: bool = False) -> Any:
    """The old `torch.eig`: values as pairs, and for conjugate values the two parts of one vector side by side."""
    values, vectors = torch.linalg.eig(input)
    return _Eigen(torch.view_as_real(values), vectors.real.where(values.imag >= 0, -vectors.imag))


def solve_system(input: torch.Tensor, A: torch.Tensor) -> Any:
    """The old `torch.solve`, which takes the matrix second and also gives its factors."""
    return _Solution(torch.linalg.solve(A, input), torch.linalg.lu_factor(A).LU)


def divide_as_before(left: Any, right: Any) -> Any:
    """`left / right`. As before torch 1.6, two integers give an integer if the first is a tensor."""
    if torch.is_tensor(left) and not torch.result_type(left, right).is_floating_point:
        return torch.div(left, right, rounding_mode="trunc")
    return left / right


def clamp_with_gradient(input: torch.Tensor, min: Any = None, max: Any = None) -> torch.Tensor:
    """`clamp`, under which a value on a bound still gets its gradient. Today's would leave it stuck there."""
    clamped = input.detach().clamp(min, max)
    return input.where(clamped == input, clamped)


class _StartsWhenAsked(torch.optim.lr_scheduler.LRScheduler):
    """A warm-up hands over by asking `get_lr()` at epoch 0. Today's schedulers would answer with the next rate."""

    def get_lr(self) -> Any:
        if self.last_epoch == 0:
            if _SCHEDULERS_START_FROM_BASE:
                return list(self.base_lrs)
            else:  # noqa: RET505
                return [group["lr"] for group in self.optimizer.param_groups]
        return super().get_lr()


class CosineAnnealingLRAfterWarmup(_StartsWhenAsked, torch.optim.lr_scheduler.CosineAnnealingLR):
    """torch's scheduler, for use behind a warm-up."""


class ExponentialLRAfterWarmup(_StartsWhenAsked, torch.optim.lr_scheduler.ExponentialLR):
    """torch's scheduler, for use behind a warm-up."""


class MultiplicativeLRAfterWarmup(_StartsWhenAsked, torch.optim.lr_scheduler.MultiplicativeLR):
    """torch's scheduler, for use behind a warm-up."""


class OptimizerWrapper(torch.optim.Optimizer):
    """A base for an optimizer that never calls `Optimizer.__init__`, which today makes the tables of hooks."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        optimizer = super().__new__(cls)
        vars(optimizer)["defaults"] = {}
        for event in ("step", "state_dict", "load_state_dict"):
            for moment in ("pre", "post"):
                vars(optimizer)[f"_optimizer_{event}_{moment}_hooks"] = collections.OrderedDict()
        return optimizer


class AttentionWithOutputBias(torch.nn.MultiheadAttention):
    """In torch 1.6 to 1.8, the output projection had a random bias even with `bias=False`."""

    def _reset_parameters(self) -> None:
        if self.out_proj.bias is None:
            bound = self.embed_dim**-0.5
            self.out_proj.bias = torch.nn.Parameter(
                self.out_proj.weight.new_empty(self.embed_dim).uniform_(-bound, bound)
            )
        super()._reset_parameters()


def zero_gradients(tensors: Any) -> None:
    """Of a tensor, or of any nesting of them."""
    if not torch.is_tensor(tensors):
        for each in tensors:
            zero_gradients(each)
    elif tensors.grad is not None:
        tensors.grad = torch.zeros_like(tensors.grad)


ArgSpec = collections.namedtuple("ArgSpec", ["args", "varargs", "keywords", "defaults"])


def getargspec(func: Any) -> ArgSpec:
    """What `inspect.getargspec` gave until Python 3.11."""
    full = inspect.getfullargspec(func)
    return ArgSpec(full.args, full.varargs, full.varkw, full.defaults)
