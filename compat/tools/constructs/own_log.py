"""A module's own `log` or `log_dict` makes way for Lightning's, which will log the dicts that it returns."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, Role
from compat.tools.analysis.facts.inheritance import has_unread_base, onward_calls, unused_member
from compat.tools.analysis.kinds import has_role
from compat.tools.analysis.syntax import is_on_self, last_name, text_of
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

# The usual names of other objects that have a `log`.
_OTHER_OWNERS = ("experiment", "exp", "logger", "wandb", "run", "result", "writer")


@fixer(Phase.GUARD)
def rewrite(job: Job) -> None:
    """Where a use of the name cannot be told from another object's, the rewrite that needs the name leaves a TODO."""
    project = job.project
    for name in ("log", "log_dict") if job.release.reads_logging_keys else ():
        owners = [cls for cls in project.modules if name in cls.methods or name in cls.own_assignments]
        family = {each for cls in owners for each in cls.family}
        if (
            owners
            and all(_is_own(job, cls, name) for cls in owners)
            and (uses := _uses(project, family, name)) is not None
        ):
            with job.attempt(codes.LOG_DICT, owners[0].node):
                methods = [cls.methods[name] for cls in family if name in cls.methods]
                job.edit.rename(unused_member(owners, f"own_{name}"), *methods, *uses)


def _is_own(job: Job, cls: Class, name: str) -> bool:
    """Lightning never used it, and no checkpoint has its name."""
    bindings, assignments = cls.bindings(name), cls.assignments(name)
    if any(not isinstance(each, Function) or onward_calls(each) for each in bindings) or has_unread_base(cls):
        return False
    if any(value is None or _may_be_saved(job.project, value) for value, _ in assignments):
        return False
    if not job.release.has_self_log:
        return True
    # Lightning's `log_dict` called the module's `log`, and an attribute hid Lightning's only once it was assigned.
    is_called_back = name == "log" and any(last_name(call) == "log_dict" for call in cls.nodes(ast.Call))
    return not (bindings or is_called_back) and any(method.name == "__init__" for _, method in assignments)


def _may_be_saved(project: Project, value: ast.expr) -> bool:
    kind = project.instance_of(value)
    return any(each.startswith("torch.nn") for each in (kind.foreign_bases() if isinstance(kind, Class) else [kind]))


def _uses(project: Project, family: set[Class], name: str) -> list[ast.Attribute] | None:
    """None if some cannot be told."""
    lookups = [call for call in project.calls("getattr", "hasattr", "setattr") if len(call.args) > 1]
    if any(text_of(call.args[1]) == name for call in lookups):
        return None
    uses = []
    for node in project.attributes(name):
        owner, call = node.value, project.parent(node)
        if is_on_self(node):
            uses += [node] * (project.class_of(node) in family)
        elif project.instance_of(owner) in family or project.meaning(owner) in family:
            uses.append(node)
        elif has_role(project, owner, Role.MODULE) and not isinstance(project.instance_of(owner), Class):
            if not family.issuperset(project.modules):
                return None
            uses.append(node)
        elif project.meaning(owner) is None and last_name(owner) not in _OTHER_OWNERS:
            is_logarithm = isinstance(call, ast.Call) and call.func is node and not (call.args or call.keywords)
            if not is_logarithm or any(len(each.args.args) < 2 for cls in family for each in cls.definitions(name)):
                return None
    return uses
