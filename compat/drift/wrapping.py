"""Keeping a wrapped torch function usable by TorchScript and the other compilers."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch.jit._builtins import _find_builtin, _register_builtin

from compat.drift.patching import Changes

Function = Callable[..., Any]


def wrap(changes: Changes, owner: Any, name: str, replacement: Function) -> None:
    """Route calls of `owner.name` to `replacement(original, ...)`. Scripted code still gets the original."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    wrapped: Any = _Builtin(original, wrapper) if inspect.isbuiltin(inspect.unwrap(original)) else wrapper
    if (operator := _find_builtin(original)) is not None:
        _register_builtin(wrapped, operator)
        _registered.append(wrapped)
    else:
        wrapped.__prepare_scriptable__ = lambda: original
    changes.replace(owner, name, wrapped)


_registered: list[Function] = []  # TorchScript knows them by id, which must never pass to another object


class _Builtin:
    """Equal to the function that it wraps, because torch looks its functions up in sets, as `with device:` does."""

    def __init__(self, original: Function, wrapper: Function) -> None:
        functools.update_wrapper(self, original)
        self._original, self._wrapper = original, wrapper

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._wrapper(*args, **kwargs)

    def __eq__(self, other: object) -> bool:
        return other is self or other == self._original

    def __hash__(self) -> int:
        return hash(self._original)

    def __reduce__(self) -> Any:
        return self._original.__reduce__()


def is_eager_on_cpu(tensor: Any) -> bool:
    """Whether `tensor` holds real numbers on the CPU, and nothing is recording what is done to it."""
    return (
        not torch.compiler.is_compiling()
        and type(tensor) in (torch.Tensor, torch.nn.Parameter)
        and tensor.is_cpu
        and tensor.layout == torch.strided
        and not tensor.is_nested
        and not torch._C._is_tracing()
        and not torch._C._are_functorch_transforms_active()
    )
