"""What autograd allowed: calling a `Function` instance, writing to the pieces of a tensor, and `float(loss)`."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import is_eager, wrap, wrap_for_project
from compat.releases.libraries.torch import TorchBehaviour

_OF_CONTEXT = ("save_for_backward", "saved_tensors", "mark_dirty", "mark_non_differentiable")


class _InstanceAndContext:
    """Before a `Function`'s methods were static, their `self` was both the instance and the context."""

    def __init__(self, instance: Any, context: Any) -> None:
        vars(self).update(_instance=instance, _context=context, needs_input_grad=context.needs_input_grad[1:])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context if name in _OF_CONTEXT else self._instance, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._instance, name, value)


class _OfInstance(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, instance: Any, *inputs: Any) -> Any:
        context.instance = instance
        return type(instance).forward(_InstanceAndContext(instance, context), *inputs)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        found = type(context.instance).backward(_InstanceAndContext(context.instance, context), *gradients)
        return None, *(found if isinstance(found, tuple) else [found])


def _call(_: Function, instance: Any, *inputs: Any) -> Any:
    return _OfInstance.apply(instance, *inputs)


def _records(input: Any) -> bool:
    return is_eager(input) and input.requires_grad and torch.is_grad_enabled()


def _chunk(todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    """Autograd did not track the pieces as views. Today only `unsafe_chunk` and `unsafe_split` behave that way."""
    return (torch.unsafe_chunk if _records(input) else todays)(input, *args, **kwargs)


def _split(todays: Function, *args: Any, **kwargs: Any) -> Any:
    pieces = todays(*args, **kwargs)  # which reads the sizes, in whatever form they come
    whole = args[0] if args else kwargs["tensor"]
    if not _records(whole):
        return pieces
    dim = args[2] if len(args) > 2 else kwargs.get("dim", 0)
    return whole.unsafe_split_with_sizes([piece.shape[dim] for piece in pieces], dim)


def _writable(todays: Function, input: Any, *args: Any, **kwargs: Any) -> Any:
    """Today's torch marks the views that come from one call, and refuses a write to them. Take that mark off."""
    pieces = todays(input, *args, **kwargs)
    if _records(input):
        for piece in pieces:
            torch._C._autograd._set_creation_meta(piece, torch._C._autograd.CreationMeta.DEFAULT)
    return pieces


def _writable_rows(todays: Function, self: Tensor) -> Iterator[Tensor]:
    return iter(_writable(lambda tensor: list(todays(tensor)), self))


def _backward(todays: Function, self: Tensor, gradient: Any = None, *args: Any, **kwargs: Any) -> None:
    """Wasserstein GANs pass `torch.FloatTensor([1])` for a loss that has no dimensions."""
    if isinstance(gradient, Tensor) and gradient.numel() == self.numel() == 1:
        gradient = gradient.reshape(self.shape)
    todays(self, gradient, *args, **kwargs)


def _allow_scalar_conversion(changes: Changes) -> None:
    """Today's torch warns of `float(loss)`, `math.exp(loss)` and `torch.tensor([loss])`. No torch 1.x did."""
    warnings.filterwarnings("ignore", "Converting a tensor with requires_grad=True to a scalar", UserWarning)
    added = warnings.filters[0]

    def remove() -> None:
        filters: Any = warnings.filters  # `catch_warnings` may have put another list there
        if added in filters:
            filters.remove(added)

    changes.on_undo(remove)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    _allow_scalar_conversion(changes)
    wrap(changes, torch.autograd.Function, "__call__", _call)
    if old_torch.writes_to_pieces == "followed":
        wrap_for_project(changes, "chunk split", _writable)
    if old_torch.writes_to_pieces == "unnoticed":
        wrap_for_project(changes, "chunk", _chunk)
        wrap_for_project(changes, "split", _split)
        wrap_for_project(changes, "unbind", _writable)
        wrap_for_project(changes, "__iter__", _writable_rows)
    if old_torch.backward_takes_any_one_element:
        wrap_for_project(changes, "backward", _backward)
