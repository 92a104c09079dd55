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
from compat.tools.emit.hooks import block
from compat.tools.registry import Phase, finder, fixer

_SAVE, _LOAD = "on_save_checkpoint", "on_load_checkpoint"
_ADVICE = "Lightning 2 saves a callback's state through `state_dict` and `load_state_dict`. Move this code there"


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
                is_plain = all(map(_needs_only_state, hooks)) and not cls.definitions("state_dict", "load_state_dict")
                for hook in hooks:
                    if hook.name in words_in(hook) or len(cls.definitions(hook.name)) > 1:
                        raise CannotRewrite(_ADVICE, hook)
                    if is_plain:
                        _rename(job, hook)
                    elif not _only_listens(hook):
                        _forward(job, cls, hook)


def _only_listens(hook: Function) -> bool:
    return hook.name == _SAVE and returns_nothing(hook) and len(parameter_names(hook)) == 3


def _needs_only_state(hook: Function) -> bool:
    others = parameter_names(hook)[: -1 if hook.name == _LOAD else None]
    return not (any(uses_of(name, hook) for name in others) or hook.args.vararg or hook.args.kwarg)


def _rename(job: Job, hook: Function) -> None:
    state = parameter_names(hook)[-1:] * (hook.name == _LOAD)
    job.edit.rename("load_state_dict" if state else "state_dict", hook)
    job.edit.set_parameters(hook, ", ".join(["self", *state]))


def _forward(job: Job, cls: Class, hook: Function) -> None:
    """It needs the Trainer or the module too, so it stays as a method that the new hook calls."""
    count, state = len(parameter_names(hook)), 'checkpoint["callbacks"][self.state_key]'
    name = "saved_state" if hook.name == _SAVE else "restore_state"
    if cls.shadows(name) or hook.args.vararg or cls.definitions("state_dict"):
        raise CannotRewrite(_ADVICE, hook)
    if hook.name == _SAVE:
        call = f"self.{name}({', '.join(['trainer', 'pl_module', 'checkpoint'][:count])})"
        body = block(f"if state := {call}", f"{state} = state")
    else:
        call = f"self.{name}({', '.join(['trainer', 'pl_module', state][-count:])})"
        body = block('if self.state_key in checkpoint["callbacks"]', call)
    job.edit.rename(name, hook)
    job.edit.add_method(cls, block(f"def {hook.name}(self, trainer, pl_module, checkpoint)", body), hook)
