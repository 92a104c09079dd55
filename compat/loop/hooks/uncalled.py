"""Finding the methods that look like hooks, but that neither the release nor the user's own code calls."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterator
from traceback import walk_stack
from typing import Any

from compat.diagnostics import Place, add_to_summary, is_users_frame, warn_user
from compat.loop.context import RunContext
from compat.loop.hooks.names import Mode, hook_for
from compat.loop.hooks.users_code import function_of, names_in, users_methods
from compat.releases.hook_likeness import CALLBACK_HOOKS, CALLED_BY_NAME, MODULE_HOOKS, looks_like_hook

_MODES: tuple[Mode, ...] = ("validation", "test")
# A name such as `on_click` or `on_device` is an ordinary method: it says nothing about the loop.
_ABOUT_THE_LOOP = re.compile(
    r"train|tng|val|test|predict|sanity|fit|epoch|batch|step|backward|grad|optim|checkpoint|(start|begin|end)$"
)
_NO_PART_OF_A_FIT = ("predict", "predict_step")


def report_uncalled_hooks(run: RunContext) -> None:
    for text, place in _uncalled_hooks(run):
        warn_user(f"Nothing called {text} If it was meant to run, check its name and the --release.", place=place)
        add_to_summary("uncalled", text)


def _uncalled_hooks(run: RunContext) -> Iterator[tuple[str, Place]]:
    """Each such method with the reason, and where it is defined."""
    release, module = run.release, run.module
    shadowed = {f"{mode}_epoch_end" for mode in _MODES if run.hooks.module_override(hook_for(mode, "{}_end"))}
    owners = [(module, {*release.module_hooks, *CALLED_BY_NAME} - shadowed)]
    owners += [(callback, {*release.callback_hooks}) for callback in run.trainer.callbacks]
    mentioned = _names_in_users_code([owner for owner, _ in owners])
    for owner, called in owners:
        methods, called = dict(users_methods(owner)), called | run.new_hooks.get(id(owner), set())
        reached = [function_of(owner, name) for name in methods if name in called]  # perhaps under another name
        for name, place in methods.items():
            function = function_of(owner, name)
            if _is_meant_as_hook(name, function) and name not in mentioned and function not in reached:
                is_shadowed = owner is module and name in shadowed and name in release.module_hooks
                reason = f"calls {name.replace('_epoch', '')} instead" if is_shadowed else "has no such hook"
                yield f"{type(owner).__name__}.{name}: Lightning {release.version} {reason}.", place


def _is_meant_as_hook(name: str, function: Any) -> bool:
    if name in _NO_PART_OF_A_FIT or not looks_like_hook(name, inspect.signature(function).parameters):
        return False
    return name in MODULE_HOOKS or name in CALLBACK_HOOKS or _ABOUT_THE_LOOP.search(name) is not None


def _names_in_users_code(owners: list[Any]) -> set[str]:
    """What the owners' methods mention, beside their own names, and the function that called `fit`."""
    names: set[str] = set()
    for owner in owners:
        for name, _ in users_methods(owner):
            names |= names_in(function_of(owner, name).__code__) - {name}
    caller = next((frame for frame, _ in walk_stack(sys._getframe()) if is_users_frame(frame)), None)
    # Not its inner code, which holds the bodies of the classes, and so the name of each of their methods.
    return names if caller is None else names.union(caller.f_code.co_names)
