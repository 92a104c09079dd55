"""Hooks that are written in a way that the other fixers would misread."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Instance, Role, parameters
from compat.tools.analysis.facts.hooks import EPOCH_ENDS, STEPS
from compat.tools.analysis.outline import Scope
from compat.tools.analysis.syntax import is_set, last_name, parameter_names, text_of
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import block, forwarder
from compat.tools.registry import Phase, fixer

_READ_BY_FIXERS = ("configure_optimizers", "tng_dataloader")


def _is_hook(job: Job, name: str) -> bool:
    return name in job.release.module_hooks or name in job.release.callback_hooks or name in _READ_BY_FIXERS


@fixer(Phase.PREPARE)
def drop_overwritten(job: Job) -> None:
    """Of two definitions in one class, Python keeps the second."""
    for cls in (*job.project.modules, *job.project.callbacks):
        for name, bindings in cls.scope.bindings.items():
            methods = [each for each in bindings if isinstance(each, Function) and each in cls.node.body]
            is_read = any(each.id == name and not is_set(each) for each in cls.scope.nodes(ast.Name))
            if _is_hook(job, name) and len(methods) == len(bindings) and not is_read:
                for method in methods[:-1]:
                    with job.attempt(codes.HOOK_SIGNATURE, method):
                        job.edit.instead(method)
                        message = f"`{cls.name}` defined `{name}` twice. The earlier one never ran, and is removed."
                        job.note(message, methods[-1])


@fixer(Phase.PREPARE, after=[drop_overwritten])
def spell_out_aliases(job: Job) -> None:
    """`test_step = validation_step` becomes a method that calls the other."""
    for cls in (*job.project.modules, *job.project.callbacks):
        for statement in cls.node.body:
            if isinstance(statement, ast.Assign):
                with job.attempt(codes.HOOK_SIGNATURE, statement):
                    methods = [_forwarder(job, cls, name, value) for name, value in _aliases_in(statement)]
                    if methods and all(methods):
                        job.edit.instead(statement, "\n\n".join(methods))


def _aliases_in(statement: ast.Assign) -> list[tuple[str, ast.expr]]:
    match statement:
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)) if len(names) == len(values):
            return list(zip(map(last_name, names), values, strict=True))
    return [(last_name(target), statement.value) for target in statement.targets]


def _forwarder(job: Job, cls: Class, name: str, value: ast.expr) -> str:
    """The method that does what this alias did. It is empty if there is none, or `name` is no hook."""
    body = job.project.meaning(value) if isinstance(value, ast.Name | ast.Attribute) else None
    if not (_is_hook(job, name) or name in (*STEPS, *EPOCH_ENDS)) or not isinstance(body, Scope):
        return ""
    original = body.node
    if not isinstance(original, Function) or original.decorator_list or not parameters(original):
        return ""
    if original in cls.node.body and not any(original.name in each.methods for each in cls.descendants()):
        return forwarder(name, original, to=original.name)
    # The alias stood for that very function, whatever subclasses override.
    if original.args.defaults or original.args.vararg or original.args.kwarg or original.args.kwonlyargs:
        return ""
    target = f"{cls.name}.{original.name}" if original in cls.node.body else job.edit.code(value)
    own = ", ".join(["self", *parameter_names(original)])
    return block(f"def {name}({own})", f"return {target}({own})")


@fixer(Phase.PREPARE, after=[spell_out_aliases])
def review(job: Job) -> None:
    _find_attached(job)
    for cls in (*job.project.modules, *job.project.callbacks):
        for name, bindings in cls.scope.bindings.items():
            if not _is_hook(job, name):
                continue
            last = bindings[-1]
            place = last if isinstance(last, ast.AST) else cls.node
            if len(bindings) > 1 or not isinstance(last, Function):
                message = (
                    f"`{name}` is defined more than once, or by assignment, so it cannot be told which code Lightning "
                    "calls. Write a single `def`, with any condition inside it"
                )
                job.todo(codes.HOOK_SIGNATURE, place, message)
            elif not last.decorator_list and [each.arg for each in parameters(last)[:1]] != ["self"]:
                job.todo(
                    codes.HOOK_SIGNATURE,
                    place,
                    f"The rewrites of `{name}` need its first parameter to be `self`. Rename it",
                )


def _find_attached(job: Job) -> None:
    """Hooks that are put on a class from outside it."""
    project = job.project
    stores = [
        each for each in project.attributes(*job.release.module_hooks, *job.release.callback_hooks) if is_set(each)
    ]
    setters = [call for call in project.calls("setattr") if len(call.args) > 1]
    setters = [call for call in setters if (name := text_of(call.args[1])) is None or _is_hook(job, name)]
    owners = [each.value for each in stores] + [call.args[0] for call in setters]
    for owner in owners:
        meaning = project.meaning(owner)
        is_hook = isinstance(project.parent(owner), ast.Attribute)
        cls = meaning.of if isinstance(meaning, Instance) and is_hook else meaning
        if isinstance(cls, Class) and cls.role in (Role.MODULE, Role.CALLBACK):
            message = "A hook that is attached from outside its class cannot be rewritten. Define it in the class"
            job.todo(codes.HOOK_SIGNATURE, owner, message)
