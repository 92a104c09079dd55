"""Giving a method the order and defaults of parameters that it had in the active release."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from types import FunctionType
from typing import Any, TypeVar, cast

from compat.errors import user_error
from compat.loop.hooks.dispatch import conventions_of
from compat.releases import Release, active_release

Function = Callable[..., Any]
_Function = TypeVar("_Function", bound=Function)
_MOST_WRITTEN_OUT = 20


def as_list(given: Any) -> list[Any]:
    """Turn an argument that takes None, one object or several into a list."""
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


class _PerRelease:
    """A method that is made once for each release. It passes for that function, as `mock.patch` needs it to."""

    def __init__(self, make: Callable[[Release, str], Function]) -> None:
        self._make = functools.cache(make)

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Function:
        return self._current().__get__(instance, owner)

    def _current(self) -> Function:
        return self._make(active_release(), self._name)

    def __call__(self, *positional: Any, **named: Any) -> Any:
        return self._current()(*positional, **named)

    def __getattr__(self, name: str) -> Any:
        if "_name" not in vars(self):
            raise AttributeError(name)
        return getattr(self._current(), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return FunctionType


def as_released(key: str) -> Callable[[_Function], _Function]:
    """The method is called with keywords alone, by the names and defaults of `release.signatures[key]`."""

    def decorate(method: _Function) -> _Function:
        return cast(_Function, _PerRelease(lambda release, _: _by_keyword(method, release, key)))

    return decorate


def _by_keyword(method: Function, release: Release, key: str) -> Function:
    released = release.signatures[key]
    declared = inspect.signature(method).parameters
    defaults = {name: value for name, value in released.defaults.items() if name in declared}

    @functools.wraps(method)
    def call(self: Any, /, *positional: Any, **named: Any) -> Any:
        given = dict(zip(released.names, positional, strict=False))
        if len(positional) > len(given) or given.keys() & named.keys():
            order = ", ".join(released.names)
            problem = "too many arguments by position" if len(positional) > len(given) else "an argument twice"
            raise user_error(TypeError(f"{key} got {problem}. In Lightning {release.version} it takes {order}."))
        if method.__name__ == "__init__":
            vars(self)["_written_arguments"] = _written(given | named, released.defaults)
        return method(self, **defaults | given | named)

    shown = {name: parameter.default for name, parameter in declared.items()} | dict(released.defaults)
    if key == "Trainer" and release.ignores_unknown_trainer_arguments:
        return _showing(call, released.names, shown, Parameter("kwargs", Parameter.VAR_KEYWORD))
    return _showing(call, released.names, shown)


def _written(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> frozenset[str]:
    """The arguments that the script chose. A whole namespace of flags holds the release's own defaults too."""
    if len(given) <= _MOST_WRITTEN_OUT:
        return frozenset(given)
    plain = (name for name, value in given.items() if isinstance(value, int | float | str | None))
    return frozenset(given.keys() - {name for name in plain if given[name] == defaults.get(name)})


def named_arguments(owner: str, order: Sequence[str], args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Name the positional arguments of a constructor whose order differs between releases."""
    by_position = dict(zip(order, args, strict=False))
    if len(args) > len(by_position) or by_position.keys() & kwargs.keys():
        raise user_error(
            TypeError(
                f"{owner} got too many arguments by position, or an argument twice. It takes each of these once: "
                f"{', '.join(order)}. Use keywords."
            )
        )
    return {**by_position, **kwargs}


def idle_hook(*parameters: str, of_module: bool = True) -> Any:
    """A default hook. It takes anything and does nothing, but shows the parameters that the release passed."""

    def make(release: Release, name: str) -> Function:
        def hook(self: Any, *_: Any, **__: Any) -> None:
            return None

        hook.__name__ = hook.__qualname__ = name
        return _showing(hook, parameters or conventions_of(release, name, of_module)[0], {})

    return _PerRelease(make)


def _showing(function: Function, names: Sequence[str], defaults: dict[str, Any], *more: Parameter) -> Function:
    parameters, seen_default = [], False
    for name in ("self", *names):
        default = defaults.get(name, Parameter.empty)
        default = None if seen_default and default is Parameter.empty else default
        seen_default = default is not Parameter.empty
        parameters.append(Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default))
    vars(function)["__signature__"] = inspect.Signature([*parameters, *more])
    return function
