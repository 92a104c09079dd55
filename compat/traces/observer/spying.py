"""Standing in front of a function without changing how it looks."""

from __future__ import annotations

import functools
import inspect
from contextlib import suppress
from types import MethodType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    from ...drift.patching import Changes


def intercept(changes: Changes, owner: Any, name: str, spy: Callable[..., Any]) -> None:
    """Send calls of a class's or a module's function, if it has it, to `spy(original, *args, **kwargs)`."""
    original: Any = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def intercepted(*args: Any, **kwargs: Any) -> Any:
        return spy(original, *args, **kwargs)

    with suppress(TypeError, ValueError):  # builtins have none
        vars(intercepted)["__signature__"] = inspect.signature(original)  # getfullargspec ignores __wrapped__
    changes.replace(owner, name, intercepted)


def intercept_bound(changes: Changes, owner: Any, name: str, spy: Callable[..., Any]) -> None:
    """`intercept` for one object. The result is a bound method, as torch's schedulers expect of `optimizer.step`."""
    original = getattr(owner, name)

    def intercepted(_: Any, /, *args: Any, **kwargs: Any) -> Any:
        return spy(original, *args, **kwargs)

    vars(intercepted).update(getattr(original, "__dict__", {}))
    intercepted.__name__ = name
    with suppress(TypeError, ValueError):
        own = inspect.Parameter("_owner", inspect.Parameter.POSITIONAL_ONLY)
        parameters = inspect.signature(original).parameters.values()
        vars(intercepted)["__signature__"] = inspect.Signature([own, *parameters])
    changes.replace(owner, name, MethodType(intercepted, owner))


def intercept_hook(changes: Changes, owner: Any, name: str, spy: Callable[..., Any]) -> None:
    """Intercept a hook that the user wrote; a Trainer would take a wrapped default for an override.

    The class is changed where it can be, so that copies and pickles of `owner` hold nothing of ours.
    """
    hook = inspect.getattr_static(owner, name, None)
    if name in vars(owner):
        if inspect.isroutine(hook):
            intercept_bound(changes, owner, name, spy)
    elif inspect.isfunction(hook) and not _is_default(hook):

        def on_class(original: Any, this: Any, /, *args: Any, **kwargs: Any) -> Any:
            return spy(MethodType(original, this), *args, **kwargs)

        intercept(changes, type(owner), name, on_class)


def _is_default(hook: Any) -> bool:
    return str(hook.__module__).startswith(("pytorch_lightning.", "lightning.pytorch.core.", "compat.legacy."))
