"""Which of the hooks that the user wrote were called, and in what order."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from compat.diagnostics import Place, definition_of, is_library_file
from compat.drift.patching import Function
from compat.releases.hook_likeness import CALLBACK_HOOKS, MODULE_HOOKS

_OTHER_HOOKS = """
    train_dataloader tng_dataloader val_dataloader test_dataloader configure_optimizers
    get_progress_bar_dict get_tqdm_dict tbptt_split_batch transfer_batch_to_device
"""
_HOOKS = {*MODULE_HOOKS, *CALLBACK_HOOKS, *_OTHER_HOOKS.split()}
_LIBRARIES = ("torch", "lightning", "pytorch_lightning")


class HookCalls(list[str]):
    """Each call in order, as "Model.training_step". `uncalled` holds the other hooks, and where each is defined."""

    def __init__(self) -> None:
        super().__init__()
        self._defined: dict[str, tuple[type, Function]] = {}

    @property
    def uncalled(self) -> dict[str, Place | None]:
        # One function under two names, as code for several releases has it, needs to be called by only one.
        called = {self._defined[label] for label in set(self)}
        return {label: definition_of(hook[1]) for label, hook in self._defined.items() if hook not in called}


@contextmanager
def watching_hooks(*owners: Any) -> Iterator[HookCalls]:
    """Note the hook calls of modules, callbacks and data modules in this process, under any Trainer.

    Their classes are watched, not the objects, so that the copies which `dp` makes count too.
    """
    calls = HookCalls()
    hooks = [(cls, name, hook) for cls in dict.fromkeys(map(type, owners)) for name, hook in _hooks_of(cls)]
    with ExitStack() as undo:
        for cls, name, hook in hooks:
            label, function = f"{cls.__name__}.{name}", _function_of(hook)
            calls._defined[label] = cls, function
            if name in vars(cls):
                undo.callback(setattr, cls, name, hook)
            else:
                undo.callback(delattr, cls, name)
            noting = _noting(function, cls, functools.partial(calls.append, label))
            setattr(cls, name, hook.getter(noting) if isinstance(hook, property) else noting)
        yield calls


def assert_all_hooks_called(calls: HookCalls, ignore: Iterable[str] = ()) -> None:
    """Fail if a hook was defined but never called. `ignore` takes names, with or without the class."""
    __tracebackhide__ = True
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    missed = [
        f"  {label}" + (f" ({place[0]}:{place[1]})" if place else "")
        for label, place in calls.uncalled.items()
        if not ignored & {label, label.rpartition(".")[2]}
    ]
    if missed:
        advice = (
            "Check each hook's spelling, and that this Lightning release has it. "
            "If the run was not meant to call a hook, pass its name to assert_all_hooks_called to ignore it."
        )
        raise AssertionError("\n".join(["These hooks are defined, but nothing called them:", *missed, advice]))


def _hooks_of(cls: type) -> Iterator[tuple[str, Any]]:
    for name in filter(_looks_like_hook, dict.fromkeys(name for base in cls.__mro__ for name in vars(base))):
        hook = inspect.getattr_static(cls, name)
        is_method = inspect.isfunction(hook) or (isinstance(hook, property) and name.endswith("_dataloader"))
        if is_method and _is_users(inspect.unwrap(_function_of(hook))):
            yield name, hook


def _function_of(hook: Any) -> Function:
    return hook.fget if isinstance(hook, property) else hook  # type: ignore[return-value]  # @data_loader of 0.4


def _is_users(function: Function) -> bool:
    place = definition_of(function)
    is_ours = place is None or is_library_file(place[0])
    return not is_ours and str(function.__module__).partition(".")[0] not in _LIBRARIES


def _looks_like_hook(name: str) -> bool:
    is_step = name.startswith(("train", "val", "test")) and name.endswith(("_step", "_end"))
    return name in _HOOKS or is_step or name.startswith("on_")


def _noting(function: Function, cls: type, note: Callable[[], None]) -> Function:
    @functools.wraps(function)
    def hook(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if type(self) is cls:
            note()
        return function(self, *args, **kwargs)

    return hook
