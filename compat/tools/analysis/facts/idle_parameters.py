"""Whether a parameter may get a gradient in some steps only. A wrong yes costs two short hooks."""

from __future__ import annotations

import ast
from functools import lru_cache

from compat.tools.analysis import Class, Function, Project
from compat.tools.analysis.syntax import UNKNOWN, calls_in, is_on_self, last_name, literal, within, words_in

_COUNTERS = frozenset({"global_step", "current_epoch", "batch_idx", "batch_nb"})
_FIXED = frozenset({"self", "isinstance", "len", "hasattr", "range", "optimizer_idx", "optimizer_i"})


def may_leave_parameters_idle(project: Project, cls: Class) -> bool:
    owners, in_step = (*cls.family, *project.callbacks), list(cls.reached_from("training_step"))
    hooks = [hook for owner in owners for name, hook in owner.methods.items() if name.startswith("on_")]
    freezes_later = any(words_in(each) & {"freeze", "requires_grad", "requires_grad_"} for each in (*hooks, *in_step))
    is_finetuned = any(each.lightning_base.endswith("Finetuning") for each in project.callbacks)
    return (
        freezes_later or is_finetuned or any(_branches(cls, each) for each in in_step) or _has_branching_layer(project)
    )


@lru_cache(maxsize=1)
def _has_branching_layer(project: Project) -> bool:
    layers = [each for each in project.classes if each.role is None and "forward" in each.methods]
    return any(_branches(layer, function) for layer in layers for function in layer.reached_from("forward"))


def _branches(cls: Class, function: Function) -> bool:
    """What it computes with depends on the batch, the step or chance."""
    tests = [each.test for each in within(function, ast.If) if _computes(each)]
    tests += [each.test for each in ast.walk(function) if isinstance(each, ast.IfExp | ast.While)]
    loops = [each for each in ast.walk(function) if isinstance(each, ast.For | ast.comprehension)]
    counted = {name.id for loop in loops for name in within(loop.target, ast.Name)}
    keys = [
        each.slice
        for each in within(function, ast.Subscript)
        if is_on_self(each.value) and each.value.attr != "hparams"
    ]
    tests += [key for key in keys if literal(key) is UNKNOWN and not words_in(key) <= counted]
    tests += [call.args[1] for call in calls_in(function, "getattr") if call.args[1:]]
    return any(_varies(cls, test) for test in tests)


def _computes(branch: ast.If) -> bool:
    kinds = ast.Assign | ast.AugAssign | ast.Return | ast.Continue | ast.Break
    return any(isinstance(each, kinds) or last_name(each) == "append" for each in ast.walk(branch))


def _varies(cls: Class, test: ast.expr) -> bool:
    if words_in(test) & _COUNTERS or any(name.id not in _FIXED for name in within(test, ast.Name)):
        return True
    settings = [each.attr for each in within(test, ast.Attribute) if is_on_self(each)]
    is_changed = any(method.name != "__init__" for _, method in cls.assignments(*settings))
    return is_changed or any(is_on_self(call.func) for call in within(test, ast.Call))
