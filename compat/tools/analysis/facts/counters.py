"""Whether training depends on the value of `global_step`."""

from __future__ import annotations

import ast

from compat.tools.analysis import Class, Function, Project
from compat.tools.analysis.facts.flags import is_set_in_code
from compat.tools.analysis.facts.state import effects_of
from compat.tools.analysis.facts.trainers import trainers_of
from compat.tools.analysis.syntax import last_name

STEP_LIMITS = ("max_steps", "min_steps")
_REPORTS = ("add_", "log", "print", "info", "debug", "save", "format", "plot", "write")
_REPORTING_HOOKS = ("validation", "test", "on_validation", "on_test", "on_save", "on_train_end")


def step_reads(project: Project) -> list[tuple[Class, ast.Attribute]]:
    """The reads of `global_step` in the project's classes."""
    owned = ((project.class_of(node), node) for node in project.attributes("global_step"))
    return [(cls, node) for cls, node in owned if cls]


def steering_reads(project: Project, cls: Class) -> list[ast.Attribute]:
    """Those, in the module or a callback, that do more than label a report."""
    owners = {*cls.family, *project.callbacks}
    return [node for owner, node in step_reads(project) if owner in owners and not _looks_like_report(project, node)]


def steers_by_step(project: Project, cls: Class) -> bool:
    is_limited = any(trainer.sets(name) for trainer in trainers_of(project, cls) for name in STEP_LIMITS)
    return (
        is_limited or any(is_set_in_code(project, name) for name in STEP_LIMITS) or bool(steering_reads(project, cls))
    )


def _looks_like_report(project: Project, node: ast.Attribute) -> bool:
    function = project.function_of(node)
    if function is not None and function.name.startswith(_REPORTING_HOOKS) and not steers_training(project, function):
        return True
    statement = project.statement_of(node)
    if isinstance(statement, ast.If) and not statement.orelse:  # as in `if self.global_step % 100 == 0: log(...)`
        last = statement.body[-1]
        return isinstance(last, ast.Expr) and last_name(last.value).startswith(_REPORTS)
    return looks_like_label(project, node)


def steers_training(project: Project, function: Function) -> bool:
    """It runs during a fit, and changes something that a training step uses."""
    owner = project.class_of(function)
    if owner is None or function.name.startswith(("test", "on_test", "on_train_end")):
        return False
    changed = effects_of(owner, function).changed
    return any(changed & effects_of(cls, step, runs_model=True).used for cls, step in project.methods("training_step"))


def looks_like_label(project: Project, node: ast.AST) -> bool:
    """It is an argument of a call that reports."""
    calls = [each for each in project.ancestors(node) if isinstance(each, ast.Call)]
    return any(
        last_name(call).startswith(_REPORTS) and not project.dotted(call.func).startswith(("math", "numpy"))
        for call in calls
    )
