"""Methods that users override and call. Releases renamed them and reordered their parameters."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from compat.loop.hooks.dispatch import drop_extra_args
from compat.releases import active_release

_Function = TypeVar("_Function", bound=Callable[..., Any])
_DEFAULTS: dict[str, Callable[..., Any]] = {}


def overridable(method: _Function) -> _Function:
    """`method` takes its arguments in the release's order, and does without those that it does not declare."""
    declared = tuple(inspect.signature(method).parameters)[1:]

    @functools.wraps(method)
    def in_released_order(owner: Any, /, *positional: Any, **named: Any) -> Any:
        released = active_release().monitor_methods.get(method.__name__)
        order = declared if released is None else released.parameters
        given = dict(zip(order, positional, strict=False)) | named
        return method(owner, **{name: given[name] for name in declared if name in given})

    del in_released_order.__wrapped__  # its signature is no one release's
    _DEFAULTS[method.__name__] = in_released_order
    return cast(_Function, in_released_order)


def call(owner: Any, name: str, **known: Any) -> Any:
    """Call the method that 1.9 names `name` as the release did. Where it had none, no override is meant for that."""
    released = active_release().monitor_methods.get(name)
    if released is None:
        return _DEFAULTS[name](owner, **known)
    if (trainer := known.get("trainer")) is not None:
        known = {"pl_module": trainer.get_model(), "epoch": trainer.current_epoch, "step": trainer.global_step} | known
    names = [each for each in released.parameters if each in known]
    unbroken = [each for each, expected in zip(names, released.parameters, strict=False) if each == expected]
    method = getattr(owner, released.name)
    if len(unbroken) == len(names):
        return drop_extra_args(method, len(names))(*(known[each] for each in names))
    return method(*(known[each] for each in unbroken), **{each: known[each] for each in names[len(unbroken) :]})
