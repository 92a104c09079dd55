"""Changing a function or a method that is written in Python in place, so that subclasses and pickles go on working."""

from __future__ import annotations

import functools
import inspect
from types import FunctionType, ModuleType
from typing import Any

from compat.diagnostics import warn_difference
from compat.drift.patching import Changes, Function


def reroute(changes: Changes, owner: Any, name: str, replacement: Function, *, only_adds: bool = False) -> None:
    """Route calls of `owner.name` to `replacement(original, ...)`.

    TorchScript compiles the original, and so the user is warned, unless the replacement `only_adds` spellings.
    """
    original = getattr(owner, name)

    def call(*args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    def for_torchscript() -> Function:
        if not only_adds:
            warn_of_scripting(name)
        return getattr(original, "__prepare_scriptable__", lambda: original)()

    # TorchScript reads a method's source through `__wrapped__`, but looks up its names in the wrapper's globals.
    wrapper: Any = FunctionType(call.__code__, inspect.unwrap(original).__globals__, closure=call.__closure__)
    functools.update_wrapper(wrapper, original)
    wrapper.__prepare_scriptable__ = for_torchscript
    is_static = isinstance(inspect.getattr_static(owner, name), staticmethod)
    changes.replace(owner, name, staticmethod(wrapper) if is_static else wrapper)


def supplant(changes: Changes, owner: Any, name: str, replacement: Function) -> None:
    """As `reroute`, for a replacement that has no use for the original."""
    reroute(changes, owner, name, lambda _, *args, **kwargs: replacement(*args, **kwargs))


class Overlay(ModuleType):
    """A module with some names replaced, to be given to one other module in place of the real one."""

    def __init__(self, beneath: ModuleType, **replaced: Any) -> None:
        super().__init__(beneath.__name__)
        vars(self).update(replaced, __getattr__=functools.partial(getattr, beneath))


def names_in(module: ModuleType) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if not name.startswith("__")}


def warn_of_scripting(name: str) -> None:
    warn_difference(
        f"TorchScript compiles today's `{name}`, whose results can differ from the old version's. To get the old "
        "numbers, call it without `torch.jit.script`."
    )


def set_default(changes: Changes, function: Function, name: str, value: Any) -> None:
    """Change the default of one parameter. That also reaches TorchScript, and whoever has imported the function."""
    function = inspect.unwrap(function)
    positional, by_keyword = function.__defaults__, function.__kwdefaults__
    if by_keyword and name in by_keyword:
        function.__kwdefaults__ = {**by_keyword, name: value}
        changes.on_undo(lambda: setattr(function, "__kwdefaults__", by_keyword))
    elif positional:
        code = function.__code__
        names = code.co_varnames[code.co_argcount - len(positional) : code.co_argcount]
        function.__defaults__ = tuple(
            value if each == name else old for each, old in zip(names, positional, strict=True)
        )
        changes.on_undo(lambda: setattr(function, "__defaults__", positional))
