"""Finding the hooks that the user defined, and working out once how to call each."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from operator import itemgetter
from typing import Any

from compat.core.closure import Profiler, profiled
from compat.diagnostics import definition_of, is_library_file, warn_user
from compat.errors import attach_location, user_error
from compat.loop.hooks.names import Hook
from compat.loop.metrics.self_log import SelfLog
from compat.loop.state import LoopState
from compat.releases import Release
from compat.releases.behaviour.hooks import HOOK_PARAMETERS
from compat.releases.hook_likeness import CALLBACK_HOOK_HISTORY, MODULE_HOOK_HISTORY

Function = Callable[..., Any]
Arguments = tuple[str, ...]

_OWNERS = ("trainer", "pl_module")


def defines(owner: Any, name: str) -> bool:
    """True if `owner` has `name` from the user, and not from a class that is marked as holding the defaults."""
    if name in getattr(owner, "__dict__", ()):
        return vars(owner)[name] is not None
    classes = type(owner).__mro__
    holder = next((cls for cls in classes if name in vars(cls)), None)
    if holder is None or vars(holder)[name] is None:  # setting a hook to None switches it off
        return False
    if holder.__module__.startswith("lightning.pytorch.core."):
        return False
    return not any(holder in cls.__mro__ for cls in classes if "_holds_default_hooks" in vars(cls))


def positional_range(function: Function) -> tuple[int, float]:
    """The fewest and the most positional arguments that `function` takes."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return 0, float("inf")
    named = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    is_open = any(p.kind is p.VAR_POSITIONAL for p in parameters)
    return sum(p.default is p.empty for p in named), float("inf") if is_open else len(named)


@contextmanager
def errors_located_at(function: Function) -> Iterator[None]:
    """A user's error from the block names `function`, which is not on the stack."""
    try:
        yield
    except Exception as error:
        attach_location(error, definition_of(function))
        raise


class Event(list[tuple[Function, Callable[[tuple[Any, ...]], Any], bool]]):
    """The listeners of one hook. It is false when there are none, which lets the loop skip the call."""

    takes_outputs = False
    has_users_listener = False

    def __init__(self, name: str, hooks: Hooks) -> None:
        self._name, self._hooks = name, hooks
        self._owners, self._self_log = (hooks._trainer, hooks._module), hooks._self_log

    def __call__(self, *arguments: Any) -> Any:
        """Call each listener, and return the module's answer."""
        values, self_log = self._owners + arguments, self._self_log
        outer, self_log.hook = self_log.hook, self._name
        answer = None
        for function, pick, is_module in self:
            returned = function(*pick(values))
            if is_module:
                answer = returned
        self_log.hook = outer
        if values[0].callbacks != self._hooks.bound_callbacks:
            self._hooks.refresh()
        return answer

    def passing_on(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Event:
        """The same event, whose listeners get `args` and `kwargs` after their usual arguments."""
        event = Event(self._name, self._hooks)
        for function, pick, is_module in self:
            event.append((partial(_call_with, function, args, kwargs), pick, is_module))
        return event


def _call_with(function: Function, args: Sequence[Any], kwargs: Mapping[str, Any], *usual: Any) -> Any:
    return function(*usual, *args, **kwargs)


class Hooks(dict[Hook, Event]):
    """`hooks["on_train_end"]()` calls that hook of each callback and then of the module, if the release did."""

    def __init__(self, trainer: LoopState, module: Any, self_log: SelfLog, profiler: Profiler | None = None) -> None:
        self._trainer, self._module, self._release = trainer, module, trainer._release
        self._self_log, self._profiler = self_log, profiler
        # Our own progress bar, in the releases where it was no callback. It hears every hook.
        self.silent_listeners: list[Any] = []
        self.bound_callbacks = list(trainer.callbacks)

    def __missing__(self, name: Hook) -> Event:
        return self.setdefault(name, self._bind(name))

    def refresh(self) -> None:
        """Notice callbacks and hooks that the user has added or replaced since they were bound."""
        self.bound_callbacks = list(self._trainer.callbacks)
        self.clear()

    def module_override(self, name: Hook) -> Function | None:
        """The module's own method `name`, if it has one and the release called it."""
        if self._module is None or name not in self._release.module_hooks or not defines(self._module, name):
            return None
        if name == "validation_end" and self.is_ignored_as_inherited(name):
            return None
        return profiled(getattr(self._module, name), name, self._profiler)

    def is_ignored_as_inherited(self, name: Hook) -> bool:
        holders = (vars(self._module), vars(type(self._module)))
        if not self._release.ignores_inherited_validation or any(name in holder for holder in holders):
            return False
        warn_user(
            f"Lightning {self._release.version} ignores a {name} that the module's class only inherits, and so does "
            f"this run. To have it called, define it in {type(self._module).__name__} itself."
        )
        return True

    def of_callbacks(self, name: Hook) -> Event:
        return self._bind(name, with_module=False)

    def _is_listener(self, owner: Any, name: str) -> bool:
        return True

    def _bind(self, name: str, with_module: bool = True) -> Event:
        event = Event(name, self)
        known = (*_OWNERS, *HOOK_PARAMETERS.get(name, ()))
        listeners = [(each, False) for each in self._trainer.callbacks if name in self._release.callback_hooks]
        if not name.startswith("on_sanity_check"):
            listeners += [(each, False) for each in self.silent_listeners]
        if with_module and self._module is not None and name in self._release.module_hooks:
            is_first = name == "on_sanity_check_start" and self._release.sanity_check_tells_module_first
            listeners.insert(0 if is_first else len(listeners), (self._module, True))
        for owner, is_module in listeners:
            if defines(owner, name) and self._is_listener(owner, name):
                function = getattr(owner, name)
                arguments = _arguments_for(function, name, conventions_of(self._release, name, is_module))
                place = definition_of(function)
                event.has_users_listener |= place is None or not is_library_file(place[0])
                event.takes_outputs |= "outputs" in arguments
                pick = select_args([known.index(argument) for argument in arguments])
                event.append((profiled(function, name, self._profiler), pick, is_module))
        return event


@cache
def conventions_of(release: Release, name: str, is_module: bool) -> tuple[Arguments, ...]:
    """The arguments that `release` passed to the hook, then those of the other releases, newest first."""
    everything = (*(() if is_module else _OWNERS), *HOOK_PARAMETERS.get(name, ()))
    history = MODULE_HOOK_HISTORY if is_module else CALLBACK_HOOK_HISTORY
    tables = (release.module_hooks if is_module else release.callback_hooks, *reversed(history.values))
    listed = [table[name] for table in tables if name in table]
    return tuple(dict.fromkeys([*(everything if found is None else found for found in listed), everything]))


def _arguments_for(function: Function, name: str, conventions: Sequence[Arguments]) -> Arguments:
    fewest, most = positional_range(function)
    if name == "backward":  # its conventions have equal lengths, but their first parameters tell them apart
        first = next(iter(inspect.signature(function).parameters), None)
        conventions = [each for each in conventions if each[0] == first] or conventions
        if first == "loss" and fewest == 1 and most == float("inf"):  # Lightning 2's, whose rest is for `loss.backward`
            return ("loss",)
    for arguments in conventions:
        if fewest <= len(arguments) <= most:
            return arguments
    for arguments in conventions:
        if most < len(arguments):
            return arguments[: int(most)]
    with errors_located_at(function):
        raise user_error(
            TypeError(
                f"Your {name} needs {fewest} arguments, but the Trainer passes only ({', '.join(conventions[0])}). "
                "Remove the other parameters, or name the release that the code was written for with --release."
            )
        )


def select_args(indices: list[int]) -> Callable[[tuple[Any, ...]], Any]:
    if len(indices) > 1:
        return itemgetter(*indices)
    return itemgetter(slice(indices[0], indices[0] + 1) if indices else slice(0))


def drop_extra_args(function: Function, offered: int) -> Function:
    """`function`, made to ignore those of `offered` positional arguments that it does not declare."""
    most = positional_range(function)[1]
    if most >= offered:
        return function
    return lambda *arguments: function(*arguments[: int(most)])
