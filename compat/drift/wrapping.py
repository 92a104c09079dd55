"""Wrapping a torch function so that TorchScript, the other compilers, pickle and subclasses can still use it."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Collection
from typing import Any

import torch
from torch._jit_internal import boolean_dispatched
from torch.jit._builtins import _find_builtin, _register_builtin
from torch.jit._script import _get_overloads

from compat.drift.callers import is_projects_file
from compat.drift.patching import Changes, Function

_NUMPY_SPELLINGS = {"axis": "dim", "keepdims": "keepdim"}
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)
_DEFAULT_HANDLER = vars(torch.Tensor)["__torch_function__"].__func__


def wrap(changes: Changes, owner: Any, name: str, replacement: Function) -> None:
    """Route calls of `owner.name` to `replacement(original, ...)`. Scripted code still gets the original."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    if owner is torch.Tensor:
        wrapper.__module__, wrapper.__qualname__ = "torch", f"Tensor.{name}"  # where pickle looks for it
    wrapped: Any = _Builtin(original, wrapper, owner, name) if inspect.isbuiltin(inspect.unwrap(original)) else wrapper
    if (operator := _find_builtin(original)) is not None:
        _register_builtin(wrapped, operator)
        _registered.append(wrapped)
    else:
        wrapped.__prepare_scriptable__ = getattr(original, "__prepare_scriptable__", lambda: original)
        _keep_signatures_scriptable(changes, original, wrapped)
    if owner is torch and getattr(torch.functional, name, None) is original:
        changes.replace(torch.functional, name, wrapped)  # where pickle and `__torch_function__` look for it
    changes.replace(owner, name, wrapped)


def _keep_signatures_scriptable(changes: Changes, original: Function, wrapped: Function) -> None:
    """TorchScript looks for the several signatures of a function before it asks for `__prepare_scriptable__`."""
    if inspect.isfunction(original) and original in boolean_dispatched:
        boolean_dispatched[wrapped] = boolean_dispatched[original]
    if torch.jit._script._get_overloads is _get_overloads:
        changes.replace(torch.jit._script, "_get_overloads", _overloads_of_original)


def _overloads_of_original(function: Any) -> Any:
    return _get_overloads(getattr(function, "__prepare_scriptable__", lambda: function)())


def wrap_for_project(changes: Changes, names: str, replacement: Function, *, also_for: Collection[str] = ()) -> None:
    """Wrap each of `names`, as a function of torch and as a method, for calls that the project's own code makes.

    A call that a patch makes is not one of those, so a patch may rely on today's meaning. `also_for` names files whose
    calls count too. The replacement gets the first argument by position, `dim` for `axis`, and never `out`.
    """
    for name in names.split():
        for owner in owners_of(name):
            below = getattr(owner, name)
            serve = functools.partial(replacement, getattr(below, "_for_project", below))
            wrap(changes, owner, name, functools.partial(_route, serve, also_for))
            getattr(owner, name)._for_project = serve


def owners_of(name: str) -> list[Any]:
    """`torch` if it has such a function, and `Tensor` if it has such a method."""
    owners = [torch.Tensor] if name.startswith("__") else [torch, torch.Tensor]
    return [owner for owner in owners if hasattr(owner, name)]


def _route(serve: Function, also_for: Collection[str], todays: Function, /, *args: Any, **kwargs: Any) -> Any:
    if torch.compiler.is_compiling():
        return todays(*args, **kwargs)
    frame = sys._getframe(2)
    while frame.f_globals is globals() and frame.f_back is not None:
        frame = frame.f_back
    if not (is_projects_file(frame.f_code.co_filename) or frame.f_code.co_filename in also_for):
        return todays(*args, **kwargs)
    if not kwargs:
        return serve(*args)
    if not args and "input" in kwargs:
        args = (kwargs.pop("input"),)
    out = kwargs.pop("out", None)
    result = serve(*args, **{_NUMPY_SPELLINGS.get(key, key): value for key, value in kwargs.items()})
    return result if out is None else _written(result, out)


def _written(result: Any, out: Any) -> Any:
    if isinstance(out, torch.Tensor):
        return (out if out.shape == result.shape else out.resize_(result.shape)).copy_(result)
    return type(result)([_written(part, place) for part, place in zip(result, out, strict=True)])


_registered: list[Function] = []  # TorchScript knows them by id, which must never pass to another object


class _Builtin:
    """Equal to the function that it wraps, because torch looks its functions up in sets, as `with device:` does."""

    def __init__(self, original: Function, wrapper: Function, owner: Any, name: str) -> None:
        functools.update_wrapper(self, original)
        self._original, self._wrapper, self._name = original, wrapper, name
        self.__module__ = owner.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._wrapper(*args, **kwargs)

    def __eq__(self, other: object) -> bool:
        return other is self or other == self._original

    def __hash__(self) -> int:
        return hash(self._original)

    def __reduce__(self) -> Any:
        """By name, so that a copy in another process is patched too."""
        if getattr(sys.modules.get(self.__module__), self._name, None) is self:
            return self._name
        return functools.partial, (self._original,)


def is_dense(tensor: Any) -> bool:
    """Whether `tensor` is an ordinary one, of whatever class, on which all of torch's functions work."""
    return (
        isinstance(tensor, torch.Tensor)
        and type(tensor).__torch_dispatch__ is torch.Tensor.__torch_dispatch__
        and tensor.layout == torch.strided
        and not tensor.is_nested
    )


def is_eager(tensor: Any) -> bool:
    """Whether `tensor` holds real numbers, and nothing is recording what is done to it."""
    return (
        not torch.compiler.is_compiling()
        and (type(tensor) in _PLAIN_TYPES or not _has_own_handler(tensor))
        and is_dense(tensor)
        and not torch._C._is_tracing()
        and not torch._C._are_functorch_transforms_active()
    )


def _has_own_handler(value: Any) -> bool:
    """Such a class expects to be asked for the function that was called, and not for those that imitate it."""
    handler = getattr(getattr(type(value), "__torch_function__", None), "__func__", None)
    return torch.overrides.has_torch_function_unary(value) and handler not in (None, _DEFAULT_HANDLER)


def is_eager_on_cpu(tensor: Any) -> bool:
    return is_eager(tensor) and tensor.is_cpu
