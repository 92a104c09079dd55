"""Standing in front of a function without changing how it looks."""

from __future__ import annotations

import functools
import inspect
from contextlib import suppress
from types import MethodType
from typing import Any

from ...drift.patching import Changes, Function, around

_HOLDS_DEFAULTS = (
    "compat.legacy.",
    "lightning.pytorch.core.",
    "pytorch_lightning.core.",
    "pytorch_lightning.root_module.",
)


def intercept(changes: Changes, owner: Any, name: str, replacement: Function) -> None:
    """Send calls of a class's or a module's function, if it has it, to `replacement(original, *args, **kwargs)`."""
    original: Any = getattr(owner, name, None)
    if original is None:
        return
    intercepted = around(original, replacement)
    with suppress(TypeError, ValueError):  # builtins have none
        vars(intercepted)["__signature__"] = inspect.signature(original)  # getfullargspec ignores __wrapped__
    changes.replace(owner, name, intercepted)


def intercept_bound(changes: Changes, owner: Any, name: str, replacement: Function) -> None:
    """`intercept` for one object. The result is a bound method, as torch's schedulers expect of `optimizer.step`."""
    original = getattr(owner, name)

    def intercepted(_: Any, /, *args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    vars(intercepted).update(getattr(original, "__dict__", {}))
    intercepted.__name__ = name
    with suppress(TypeError, ValueError):
        own = inspect.Parameter("_owner", inspect.Parameter.POSITIONAL_ONLY)
        parameters = inspect.signature(original).parameters.values()
        vars(intercepted)["__signature__"] = inspect.Signature([own, *parameters])
    changes.replace(owner, name, MethodType(intercepted, owner))


def intercept_hook(changes: Changes, owner: Any, name: str, replacement: Function) -> None:
    """Intercept a hook that the user wrote; a Trainer would take a wrapped default for an override.

    The class is changed where it can be, so that copies and pickles of `owner` hold nothing of ours.
    """
    holder = next((each for each in (owner, *type(owner).__mro__) if name in vars(each)), None)
    if holder is None or (holder is not owner and holder.__module__.startswith(_HOLDS_DEFAULTS)):
        return
    hook = vars(holder)[name]

    def on_class(original: Any, this: Any, /, *args: Any, **kwargs: Any) -> Any:
        return replacement(MethodType(original, this), *args, **kwargs)

    if holder is owner:
        if inspect.isroutine(hook):
            intercept_bound(changes, owner, name, replacement)
    elif isinstance(hook, property):  # as the loaders of 0.4 are
        changes.replace(type(owner), name, hook.getter(functools.partial(on_class, hook.fget)))
    elif inspect.isfunction(hook):
        intercept(changes, type(owner), name, on_class)
