"""Hooks that are written in a way that the other fixers would misread."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Instance, Role, parameters
from compat.tools.analysis.facts.hooks import STEPS
from compat.tools.analysis.syntax import is_set, last_name
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import forwarder
from compat.tools.registry import Phase, fixer

_READ_BY_FIXERS = ("configure_optimizers", "tng_dataloader")


@fixer(Phase.PREPARE)
def spell_out_aliases(job: Job) -> None:
    """`test_step = validation_step` becomes a method that calls the other."""
    for cls in job.project.modules:
        for statement in cls.node.body:
            if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Name):
                with job.attempt(codes.HOOK_SIGNATURE, statement):
                    _spell_out(job, cls, statement)


def _spell_out(job: Job, cls: Class, alias: ast.Assign) -> None:
    names, original = list(map(last_name, alias.targets)), last_name(alias.value)
    step = cls.methods.get(original)
    if step is None or not set(names) <= set(STEPS) or len(cls.definitions(original)) > 1:
        return
    if not (step.decorator_list or step.args.vararg or step.args.kwarg or step.args.kwonlyargs):
        job.edit.instead(alias, "\n\n".join(forwarder(name, step, to=original) for name in names))


@fixer(Phase.PREPARE, after=[spell_out_aliases])
def review(job: Job) -> None:
    _find_attached(job)
    for cls in (*job.project.modules, *job.project.callbacks):
        for name, bindings in cls.scope.bindings.items():
            if not (name in job.release.module_hooks or name in job.release.callback_hooks or name in _READ_BY_FIXERS):
                continue
            last = bindings[-1]
            place = last if isinstance(last, ast.AST) else cls.node
            if len(bindings) > 1 or not isinstance(last, Function):
                job.todo(codes.HOOK_SIGNATURE, place, f"`{name}` is defined twice, or by assignment. Keep one `def`")
            elif not last.decorator_list and [each.arg for each in parameters(last)[:1]] != ["self"]:
                job.todo(codes.HOOK_SIGNATURE, place, f"Name the first parameter of `{name}` `self`")


def _find_attached(job: Job) -> None:
    """Hooks that are put on a class from outside it."""
    project = job.project
    stores = [
        each for each in project.attributes(*job.release.module_hooks, *job.release.callback_hooks) if is_set(each)
    ]
    owners = [each.value for each in stores] + [call.args[0] for call in project.calls("setattr") if call.args]
    for owner in owners:
        meaning = project.meaning(owner)
        is_hook = isinstance(project.parent(owner), ast.Attribute)
        cls = meaning.of if isinstance(meaning, Instance) and is_hook else meaning
        if isinstance(cls, Class) and cls.role in (Role.MODULE, Role.CALLBACK):
            message = "A hook that is attached like this cannot be read. Define it in the class"
            job.todo(codes.HOOK_SIGNATURE, owner, message)
