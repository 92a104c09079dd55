"""Finding, as a fit starts, the refused names of the Trainer that its hooks would reach only later."""

from __future__ import annotations

import dis
import inspect
from collections import Counter
from collections.abc import Iterator
from functools import cache
from types import CodeType
from typing import TYPE_CHECKING, Any, NamedTuple

from compat.diagnostics import warn_user
from compat.errors import attach_location, is_user_error
from compat.legacy.trainer.views.view import View
from compat.loop.context import RunContext
from compat.loop.hooks.users_code import function_of, users_methods
from compat.releases import names

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

# The Trainer's attributes that lead to a part of it, and whose reading runs nothing.
_PARTS = frozenset({
    *("fit_loop", "train_loop", "validate_loop", "test_loop", "predict_loop", "logger_connector", "_logger_connector"),
    *("strategy", "training_type_plugin", "precision_plugin"),
})  # fmt: skip
_ACCELERATORS = ("accelerator", "accelerator_backend")
_IN_EVERY_FIT = ("on_train_epoch_end", "training_epoch_end", "on_epoch_end", "on_train_end", "on_fit_end", "teardown")
_JUMPS = frozenset((*dis.hasjrel, *dis.hasjabs))


class _Use(NamedTuple):
    path: tuple[str, ...]  # the attributes that follow `trainer`
    line: int
    is_certain: bool  # no branch comes ahead of it


def announce_refusals(run: RunContext[Trainer]) -> None:
    """Raise now if every fit would reach an unsupported name of the Trainer. Warn if that depends on a condition."""
    trainer, release = run.trainer, run.release
    owners = [(run.module, release.module_hooks), *((each, release.callback_hooks) for each in trainer.callbacks)]
    methods = [
        (name, code, name in hooks and name in _IN_EVERY_FIT)
        for owner, hooks in owners
        for name, _ in users_methods(owner)
        if (code := getattr(function_of(owner, name), "__code__", None)) is not None and _mentions_trainer(code)
    ]
    assigned = {each.argval for _, code, _ in methods for each in _instructions(code) if each.opname == "STORE_ATTR"}
    for name, code, is_called in methods:
        for use in () if _is_ready_for_absence(code) else _uses(code):
            if assigned.isdisjoint(use.path) and (error := _refusal(trainer, use.path)) is not None:
                place = code.co_filename, use.line
                if is_called and use.is_certain:
                    attach_location(error, place)
                    raise error
                warn_user(f"The run will stop if it reaches this line of {name}: {error}", place=place)


def _refusal(trainer: Trainer, path: tuple[str, ...]) -> AttributeError | None:
    """No property is read but those that lead to a part, since one such as `estimated_stepping_batches` loads data."""
    owner: Any = trainer
    for name in path:
        is_declared = inspect.getattr_static(owner, name, _refusal) is not _refusal
        is_part = name in (*_PARTS, *_ACCELERATORS) if owner is trainer else isinstance(owner, View)
        kinds = ("trainer",) if owner is trainer else ("strategy", "accelerator")  # a script may give these more names
        is_old = isinstance(owner, View) or any(names.has_attribute(trainer._release, each, name) for each in kinds)
        if not is_old or (is_declared and not is_part):
            return None
        try:
            owner = getattr(owner, name)
        except AttributeError as error:
            return error if is_user_error(error) else None
    return None


def _mentions_trainer(code: CodeType) -> bool:
    return "trainer" in (*code.co_names, *code.co_varnames, *code.co_freevars)


@cache
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]


def _is_ready_for_absence(code: CodeType) -> bool:
    """Whether it tests for attributes, or handles errors other than by leaving a `with` block."""
    counts = Counter(each.opname for each in _instructions(code))
    handlers = counts["PUSH_EXC_INFO"] - counts["WITH_EXCEPT_START"]
    is_handling = handlers > 0 or "SETUP_FINALLY" in counts  # the second is Python 3.10's `try`
    return is_handling or not {"hasattr", "suppress"}.isdisjoint(code.co_names)


def _uses(code: CodeType) -> Iterator[_Use]:
    lines, line = dict(dis.findlinestarts(code)), code.co_firstlineno
    path: list[str] | None = None
    has_branched = False
    for each in _instructions(code):
        is_attribute = each.opname in ("LOAD_ATTR", "LOAD_METHOD")
        if path is not None and is_attribute:
            path.append(each.argval)
            continue
        if path:
            yield _Use(tuple(path), line, not has_branched)
        line = lines.get(each.offset) or line
        has_branched |= each.opcode in _JUMPS
        is_variable = each.opname.startswith(("LOAD_FAST", "LOAD_DEREF"))
        loaded = each.argval[-1] if is_variable and isinstance(each.argval, tuple) else each.argval  # 3.13 pairs them
        path = [] if (is_attribute or is_variable) and loaded == "trainer" else None
