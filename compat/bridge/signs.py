"""Telling a hook that was written for Lightning 2 from one that its old release would have left uncalled."""

from __future__ import annotations

import dis
import inspect
import math
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType
from typing import Any

from lightning.pytorch import Callback, LightningModule

from compat.loop.hooks import defines, positional_range
from compat.releases import Release
from compat.rules import is_library_file

# Only `on_*` names are sure to mean a hook. These too are called if the module is new in other ways.
_OTHER_HOOKS = ("setup", "teardown", "prepare_data", "optimizer_zero_grad")
_NEW_ONLY_HOOKS = ("configure_gradient_clipping", "lr_scheduler_step")
_CALLED_BY_NAME = ("on_save_checkpoint", "on_load_checkpoint")


def new_hooks_of(owner: Any, release: Release, *, is_new_in_other_ways: bool) -> set[str]:
    """The hooks of Lightning 2 that `owner` defines, and that `release` did not call."""
    is_module = isinstance(owner, LightningModule)
    modern, known = (LightningModule, release.module_hooks) if is_module else (Callback, release.callback_hooks)
    functions = dict(_users_functions(owner))
    called_by_user = {word for name, each in functions.items() for word in _words(each.__code__) if word != name}
    found = set()
    for name in functions.keys() - known.keys() - called_by_user - set(_CALLED_BY_NAME):
        is_hook = name.startswith("on_") or name in (*_OTHER_HOOKS, *_NEW_ONLY_HOOKS)
        # People did put a callback's hooks on a module by mistake. Those never ran.
        may_be_dead = (
            name in (*_OTHER_HOOKS, "on_before_zero_grad")
            or name in release.callback_hooks
            or name in release.module_hooks
        )
        if is_hook and hasattr(modern, name) and (is_new_in_other_ways or not may_be_dead):
            fewest, most = positional_range(getattr(owner, name))
            fewest_passed, most_passed = (count - 1 for count in positional_range(getattr(modern, name)))
            if (
                fewest <= most_passed + name.endswith(("_batch_start", "_batch_end"))
                and fewest_passed <= most < math.inf
            ):
                found.add(name)
    return found


def looks_half_migrated(module: Any, release: Release) -> bool:
    """Whether the module's own code uses what its release did not have: `self.log`, or manual optimization."""
    if not module.automatic_optimization:
        return True
    if release.plain_outputs_use_self_log or defines(module, "log"):
        return False
    return any(_calls_self_log(each.__code__) for _, each in _users_functions(module))


def takes_outputs_first(hook: Any, skipped: int) -> bool:
    """Whether a `*_batch_end` hook has Lightning 2's parameters, which are as many as the old ones."""
    names = list(inspect.signature(hook).parameters)[skipped:]
    return len(names) >= 3 and (names[0].lstrip("_").startswith("out") or names[1].lstrip("_") == "batch")


def has_new_optimizer_step(module: Any) -> bool:
    if not defines(module, "optimizer_step"):
        return False
    names = list(inspect.signature(module.optimizer_step).parameters)
    return len(names) == 4 and "closure" in names[3]


def _users_functions(owner: Any) -> Iterator[tuple[str, Any]]:
    for name in dict.fromkeys(name for cls in type(owner).__mro__[:-1] for name in vars(cls)):
        function = inspect.getattr_static(owner, name, None)
        if inspect.isfunction(function) and defines(owner, name):
            function = inspect.unwrap(function)
            if hasattr(function, "__code__") and not is_library_file(function.__code__.co_filename):
                yield name, function


def _words(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_words(each) for each in code.co_consts if isinstance(each, CodeType)))


def _calls_self_log(code: CodeType) -> bool:
    steps = list(dis.get_instructions(code))
    for first, second in pairwise(steps):
        loaded = first.argval[-1] if isinstance(first.argval, tuple) and first.argval else first.argval
        if first.opname.startswith("LOAD") and loaded == "self" and second.argval in ("log", "log_dict"):
            return second.opname in ("LOAD_METHOD", "LOAD_ATTR")
    return False
