"""A callback's state goes through `state_dict`. It used to be what `on_save_checkpoint` returned."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.facts.hooks import own_parameters
from compat.tools.analysis.syntax import (
    CannotRewrite,
    last_name,
    parameter_names,
    returns_nothing,
    returns_of,
    uses_of,
    words_in,
)
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, finder, fixer

_SAVE, _LOAD = "on_save_checkpoint", "on_load_checkpoint"
_ADVICE = "A callback's own state now goes through state_dict and load_state_dict"


@finder
def find(project: Project) -> Iterator[RawFinding]:
    rule, release = codes.HOOK_SIGNATURE, project.likely_release
    for _, hook in project.methods(_SAVE, _LOAD, of=project.callbacks):
        if len(own_parameters(hook)[0]) < 3:
            continue  # that is a wrong signature
        if hook.name == _SAVE and any(map(_returns_own_value, returns_of(hook))):
            message = f"Lightning 2 does not save what a callback's `{_SAVE}` returns"
            yield RawFinding(rule, hook, _SAVE, message, "`state_dict`", silent=True)
        elif hook.name == _LOAD and release and release.callbacks_load_own_state:
            message = f"Lightning 2 passes a callback's `{_LOAD}` the whole checkpoint, not its own state"
            yield RawFinding(rule, hook, _LOAD, message, "`load_state_dict`", silent=True, only_if_old=True)


def _returns_own_value(statement: ast.Return) -> bool:
    value = statement.value
    is_passed_on = isinstance(value, ast.Call) and last_name(value) == _SAVE
    return not (value is None or is_passed_on or isinstance(value, ast.Constant) or last_name(value) == "checkpoint")


@fixer(Phase.HOOKS)
def rewrite(job: Job) -> None:
    for cls in job.project.callbacks if job.release.callback_hooks_carry_state else ():
        hooks = [hook for _, hook in job.project.methods(_SAVE, _LOAD, of=[cls])]
        if hooks and not all(map(_only_listens, hooks)):
            with job.attempt(codes.HOOK_SIGNATURE, hooks[0]):
                for hook in hooks:
                    _rename(job, cls, hook)


def _only_listens(hook: Function) -> bool:
    return hook.name == _SAVE and returns_nothing(hook) and len(parameter_names(hook)) == 3


def _rename(job: Job, cls: Class, hook: Function) -> None:
    names = parameter_names(hook)
    state = names[-1:] * (hook.name == _LOAD)
    needs_more = any(uses_of(name, hook) for name in names if name not in state) or hook.args.vararg or hook.args.kwarg
    if needs_more or hook.name in words_in(hook) or cls.definitions("state_dict", "load_state_dict"):
        raise CannotRewrite(_ADVICE, hook)
    job.edit.rename("load_state_dict" if state else "state_dict", hook)
    job.edit.set_parameters(hook, ", ".join(["self", *state]))
