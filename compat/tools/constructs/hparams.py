"""`self.hparams = x` becomes `self.save_hyperparameters(x)`. In a data module, the attribute gets another name."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TypeGuard

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Kind, Project, RawFinding, Role, role_of, scope_of
from compat.tools.analysis.dicts import DICT_METHODS
from compat.tools.analysis.kinds import accesses
from compat.tools.analysis.syntax import (
    CannotRewrite,
    calls_in,
    is_on_self,
    is_set,
    last_name,
    parameter_names,
    receiver_of,
    same,
    texts_in,
    uses_of,
    within,
)
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, finder, fixer

_LOADERS = ("load_from_checkpoint", "load_from_metrics")
_OTHER_NAMES = ("settings", "config", "data_settings")


def _assignments(project: Project) -> Iterator[tuple[ast.Attribute, Kind]]:
    for target, kind in accesses(project, "hparams"):
        if is_set(target) and role_of(kind) in (Role.MODULE, Role.DATAMODULE):
            yield target, kind


@finder
def find(project: Project) -> Iterator[RawFinding]:
    return (RawFinding(codes.HPARAMS, target, "self.hparams") for target, _ in _assignments(project))


@fixer(Phase.PREPARE)
def rewrite(job: Job) -> None:
    renamed = set[Class]()
    for target, cls in _assignments(job.project):
        if is_on_self(target) and isinstance(cls, Class) and cls not in renamed and not _is_late(job, target, cls):
            with job.attempt(codes.HPARAMS, target):
                if cls.role is Role.MODULE:
                    _save(job, cls, target)
                else:
                    renamed.update(cls.family)
                    _rename(job, cls)


def _is_late(job: Job, target: ast.Attribute, kind: Kind) -> bool:
    """A module's, anywhere but in its constructor."""
    is_in_constructor = is_on_self(target) and getattr(job.project.function_of(target), "name", "") == "__init__"
    return role_of(kind) is Role.MODULE and not is_in_constructor


@fixer()
def replace_late(job: Job) -> None:
    """`save_hyperparameters` works only in a constructor. Elsewhere, call what the old setter called."""
    for target, kind in _assignments(job.project):
        statement = job.project.parent(target)
        if _is_late(job, target, kind) and isinstance(statement, ast.Assign) and len(statement.targets) == 1:
            with job.attempt(codes.HPARAMS, target):
                job.edit.instead(
                    statement, f"{job.edit.code(target.value)}._set_hparams({job.edit.code(statement.value)})"
                )


def _parameter_behind(value: ast.expr, constructor: Function) -> ast.Name | None:
    """`hparams` of `vars(hparams)`, of `Namespace(**hparams)`, or of an attribute that holds it."""
    inner = value.value if isinstance(value, ast.Attribute) and value.attr == "__dict__" else value
    if isinstance(value, ast.Call) and last_name(value) in ("vars", "dict", "Namespace", "AttributeDict"):
        given = [*value.args, *(each.value for each in value.keywords)]
        inner = given[0] if len(given) == 1 and not any(each.arg for each in value.keywords) else value
    elif is_on_self(value):
        held = [each.value for each in within(constructor, ast.Assign) if last_name(each.targets[0]) == value.attr]
        inner = held[0] if len(held) == 1 else value
    return inner if isinstance(inner, ast.Name) and inner.id in parameter_names(constructor) else None


def _save(job: Job, cls: Class, target: ast.Attribute) -> None:
    project, edit = job.project, job.edit
    statement, function = project.parent(target), project.function_of(target)
    is_chained = isinstance(statement, ast.Assign) and len(statement.targets) > 1
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or is_chained or statement.value is None:
        raise CannotRewrite(
            "Lightning 2 refuses an assignment to self.hparams. Call self.save_hyperparameters on a line of its own"
        )
    assert function is not None
    value = _parameter_behind(statement.value, function) or statement.value
    is_parameter = isinstance(value, ast.Name) and value.id in parameter_names(function)
    if _is_loaded(job, cls) and not is_parameter and function.args.kwarg is None:
        raise CannotRewrite(
            "`load_from_checkpoint` rebuilds this module from its saved hyperparameters, which are not what the "
            "constructor took. Call self.save_hyperparameters with the constructor's own argument"
        )
    is_alias = job.release.hparams_style != "attribute_dict"
    if is_alias:
        _require_namespace_use(job, cls)

    line = f"self.save_hyperparameters({edit.code(value)})"
    start = _earlier_place(job, function, statement, value) if is_parameter and _is_loaded(job, cls) else None
    edit.instead(statement, *[line] * (start is None))
    if start is not None:
        edit.after(start, line)
    if isinstance(value, ast.Name):
        _read_from_saved(job, function, start or statement, value, is_alias)
    for node in project.attributes("hparams") if is_alias else ():
        outer = project.parent(node)
        if _is_dict_view(outer) and is_on_self(node) and project.class_of(node) in cls.family:
            edit.replace(outer, "self.hparams")


def _earlier_place(job: Job, function: Function, statement: ast.stmt, value: ast.expr) -> ast.stmt | None:
    """The call of the base's constructor, if the argument is only read between that and `statement`."""
    calls = [job.project.statement_of(call) for call in calls_in(function, "__init__")]
    uses = [use for use in uses_of(last_name(value), function) if use is not value]
    earlier = [job.project.parent(use) for use in uses if use.lineno < statement.lineno]
    is_read = all(isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Load) for each in earlier)
    is_changed = any(is_set(each) for use in uses for each in (use, job.project.parent(use)))
    is_straight = bool(calls) and calls[0] in function.body and statement in function.body
    return calls[0] if earlier and is_read and is_straight and not is_changed else None


def _is_dict_view(node: ast.AST) -> TypeGuard[ast.expr]:
    return last_name(node) == ("vars" if isinstance(node, ast.Call) else "__dict__")


def _is_loaded(job: Job, cls: Class) -> bool:
    owners = [job.project.meaning(receiver_of(call)) for call in job.project.calls(*_LOADERS)]
    return any(not isinstance(each, Class) or each in cls.family for each in owners)


def _require_namespace_use(job: Job, cls: Class) -> None:
    """Up to 0.7, `self.hparams` was the caller's own object, of any class."""
    project = job.project
    for node in project.attributes("hparams"):
        outer = project.parent(node)
        is_method = getattr(project.parent(outer), "func", None) is outer
        if isinstance(outer, ast.Attribute) and outer.attr in DICT_METHODS and not is_method:
            raise CannotRewrite(
                f"self.hparams becomes a dict, whose own `{outer.attr}` hides this entry. Rename it", outer
            )
    for call in project.calls(*(each.name for each in (cls, *cls.descendants()))):
        scope = scope_of(call)
        for argument in (*call.args[:1], *(each.value for each in call.keywords if each.arg == "hparams")):
            for later in scope.nodes(ast.Attribute):
                is_change = is_set(later) and same(later.value, argument)
                if is_change and later.lineno > call.lineno:
                    _repeat_change(job, call, later)


def _repeat_change(job: Job, construction: ast.Call, change: ast.Attribute) -> None:
    """The module saw a change of the caller's object, of which it now keeps a copy."""
    project, built = job.project, job.project.parent(construction)
    module = built.targets[0] if isinstance(built, ast.Assign) else None
    statement = project.statement_of(change)
    is_sure = built in project.blocks_around(change) and isinstance(statement, ast.Assign | ast.AugAssign)
    if not isinstance(module, ast.Name) or not is_sure:
        raise CannotRewrite(
            "In Lightning 2, self.hparams is a copy, so the module misses this change. Set the value on the module's "
            "`hparams` too",
            change,
        )
    job.edit.after(statement, f"{module.id}.hparams.{change.attr} = {job.edit.code(change.value)}.{change.attr}")


def _read_from_saved(job: Job, function: Function, statement: ast.stmt, value: ast.Name, is_alias: bool) -> None:
    """`load_from_checkpoint` hands the constructor a plain dict, and a change has to reach the saved copy."""
    project = job.project
    later = [
        use for use in uses_of(value.id, function) if use.lineno > (statement.end_lineno or 0) and use is not value
    ]
    is_changed = any(is_set(project.parent(use)) for use in later)
    if any(is_set(use) for use in later) or (is_changed and not is_alias):
        return
    for use in later:
        outer = project.parent(use)
        if _is_dict_view(outer):
            job.edit.replace(outer, "self.hparams")
        elif isinstance(outer, ast.Attribute) or (project.calls(*_LOADERS) and not _is_read_as_namespace(job)):
            job.edit.replace(use, "self.hparams")


def _is_read_as_namespace(job: Job) -> bool:
    """Some function calls `vars` on its parameter, which would find nothing in a dict."""
    calls = [call for call in job.project.calls("vars") if call.args and isinstance(call.args[0], ast.Name)]
    return any(job.project.class_of(call) not in (None, *job.project.modules) for call in calls)


def _rename(job: Job, cls: Class) -> None:
    project, family = job.project, cls.family
    name = next((each for each in _OTHER_NAMES if not cls.shadows(each)), None)
    if name is None or any(
        calls_in(each.node, "save_hyperparameters") or "hparams" in texts_in(each.node) for each in family
    ):
        raise CannotRewrite("Lightning 2's data module has its own `hparams`. Give this attribute another name")
    for node in project.attributes("hparams"):
        owner = project.instance_of(node.value)
        holder = last_name(node.value).lower()
        if project.class_of(node) in family if is_on_self(node) else owner in family:
            job.edit.rename(name, node)
        elif not owner and (holder == "dm" or "data" in holder):
            raise CannotRewrite(
                "Lightning 2's data modules have an `hparams` of their own. If this is the data module's `hparams`, "
                "give it another name here and in that class",
                node,
            )
