"""A callback's state goes through `state_dict`. It used to be what `on_save_checkpoint` returned."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.classes import Class
from compat.tools.migrate.facts.hooks import in_family
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import Unsure, is_nothing, parameter_names, returns_of, uses_of, words_in
from compat.tools.outline import Function

_SAVE, _LOAD = "on_save_checkpoint", "on_load_checkpoint"
_ADVICE = "A callback's own state now goes through state_dict and load_state_dict"


def rewrite(job: Job) -> None:
    for cls in job.project.callbacks if job.release.hook_may_return_state else ():
        hooks = [hook for _, hook in job.project.methods(_SAVE, _LOAD, of=[cls])]
        if hooks and not all(map(_only_listens, hooks)):
            with job.attempt(codes.HOOK_SIGNATURE, hooks[0]):
                for hook in hooks:
                    _rename(job, cls, hook)


def _only_listens(hook: Function) -> bool:
    is_silent = all(is_nothing(each.value) for each in returns_of(hook))
    return hook.name == _SAVE and is_silent and len(parameter_names(hook)) == 3


def _rename(job: Job, cls: Class, hook: Function) -> None:
    names = parameter_names(hook)
    state = names[-1:] * (hook.name == _LOAD)
    needs_more = any(uses_of(name, hook) for name in names if name not in state) or hook.args.vararg or hook.args.kwarg
    if needs_more or hook.name in words_in(hook) or in_family(cls, "state_dict", "load_state_dict"):
        raise Unsure(_ADVICE, hook)
    job.edit.rename(hook, "load_state_dict" if state else "state_dict")
    job.edit.set_parameters(hook, ", ".join(["self", *state]))
