"""Classes that show jsonargparse a signature in place of the real class, which it still builds.

Our constructors serve many releases at once, so such a class has the release's own parameters, types and defaults.
Today's torch writes annotations that an old jsonargparse cannot read, so such a class has them in the old spelling.
"""

from __future__ import annotations

import inspect
import os
import typing
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np
import torch

from compat.legacy.callbacks.finetuning import multiplicative
from compat.legacy.cli.class_paths import served_classes
from compat.releases import Release, active_release

_MORE = "**kwargs"
# What the recorded signatures use, beside the names of `typing` and of the served classes.
_NAMES = {"Path": Path, "timedelta": timedelta, "getenv": os.getenv, "mean": np.mean, "multiplicative": multiplicative}


def signature_for(kind: Any, method: str = "__init__") -> Any:
    """The class to read `method`'s signature from: a stand-in if the method is ours or torch's, else `kind`."""
    release = active_release()
    owner = _owner(kind, method, release)
    if owner is None:
        return kind
    if owner in _parameters(release):
        return _released(owner, method, release)
    return _respelled(owner, owner.__init__) if owner.__module__.startswith("torch.") else kind


def takes_more_keywords(kind: type) -> bool:
    """Whether its `**kwargs` end in a class of ours that hands them to another library, as `WandbLogger` does."""
    listed = _parameters(active_release())
    for base in kind.__mro__:
        if base in listed:
            return listed[base]["__init__"].endswith(_MORE)
        if "__init__" in vars(base) and inspect.getfullargspec(inspect.unwrap(vars(base)["__init__"])).varkw is None:
            break
    return False


def _owner(kind: Any, method: str, release: Release) -> Any:
    """The first class on the way up that defines `method`, or whose `method` is on record."""
    for base in kind.__mro__[:-1] if isinstance(kind, type) else ():
        if method in _parameters(release).get(base, ()):
            return base
        if method == "__init__" and "__new__" in vars(base):  # as in a class that jsonargparse made of a function
            return None
        if method in vars(base):
            return base if method == "__init__" else None
    return None


@cache
def _parameters(release: Release) -> dict[type, dict[str, str]]:
    return {kind: each.methods for each, kind in reversed(served_classes(release))}


@cache
def _released(owner: type, method: str, release: Release) -> type:
    parameters = _parameters(release)[owner][method].removesuffix(_MORE)
    source = f"def {method}(self{', *, ' * bool(parameters)}{parameters}): pass"
    namespace: dict[str, Any] = vars(typing) | _NAMES | _class_types(release)
    exec(compile(source, "<released signature>", "exec", dont_inherit=True), namespace)
    return _holding(namespace[method], owner)


@cache
def _class_types(release: Release) -> dict[str, Any]:
    """The type for each old class name. It takes in the classes that derived from that one, and here do not."""
    served = served_classes(release)
    by_name = {each.name: kind for each, kind in reversed(served)}
    types = {}
    for name in {*by_name, *(base for each, _ in served for base in each.bases)}:
        kinds = [by_name[name]] if name in by_name else []
        for each, kind in sorted(served, key=lambda pair: len(pair[1].__mro__)):
            if name in each.bases and not issubclass(kind, tuple(kinds)):
                kinds.append(kind)
        types[name] = _union(kinds)
    return types


@cache
def _respelled(owner: type, constructor: Callable[..., None]) -> type:
    try:
        signature = inspect.signature(constructor)
    except ValueError:  # it is written in C
        return owner
    parameters = list(signature.parameters.values())
    if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters):
        return owner  # jsonargparse follows these to the base class, which is respelled in its turn

    def __init__(self: Any) -> None: ...

    is_optim = owner.__module__.startswith("torch.optim.")
    namespace = getattr(inspect.unwrap(constructor), "__globals__", {})
    respelled = [each.replace(annotation=_annotation(each, namespace, is_optim)) for each in parameters]
    vars(__init__)["__signature__"] = inspect.Signature(respelled)
    return _holding(__init__, owner)


def _annotation(parameter: inspect.Parameter, namespace: dict[str, Any], is_optim: bool) -> Any:
    hint = parameter.annotation
    try:
        hint = _old_spelling(eval(hint, namespace) if isinstance(hint, str) else hint)
    except (NameError, AttributeError, TypeError):  # it names something that only type checkers import
        return Any
    # Optimizers and schedulers had no annotations, so a config may give `T_max` as 1e4, or null for a number.
    return _union([int, float]) if is_optim and hint is int else hint


def _old_spelling(hint: Any) -> Any:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Literal:
        return _union([type(part) for part in parts])
    if origin in (Union, UnionType):
        return _union([_old_spelling(part) for part in parts if not (part is torch.Tensor and float in parts)])
    if origin in (list, tuple, dict) and parts:
        return getattr(typing, origin.__name__.title())[tuple(map(_old_spelling, parts))]
    return hint


def _union(kinds: list[Any]) -> Any:
    return Union[tuple(kinds)]  # noqa: UP007 (an old jsonargparse does not know `|`)


def _holding(function: Callable[..., None], owner: type) -> type:
    """A class with `function` as its method, and with `owner`'s docstrings, which `--help` shows."""
    function.__doc__ = getattr(owner, function.__name__).__doc__ if function.__name__ in vars(owner) else None
    function.__module__ = __name__
    return type(owner.__name__, (), {function.__name__: function, "__doc__": owner.__doc__})
