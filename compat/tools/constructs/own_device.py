"""A module's own `self.device` gets another name, since Lightning 2's property of that name cannot be set."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project
from compat.tools.analysis.kinds import accesses
from compat.tools.analysis.syntax import is_on_self, is_set, texts_in
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_NAME = "own_device"


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    project = job.project
    found = [(node, kind) for node, kind in accesses(project, "device") if isinstance(kind, Class)]
    setters = {kind for node, kind in found if kind in project.modules and _is_always_set(project, node)}
    for cls in setters:
        if not setters.isdisjoint(cls.lineage()[1:]):
            continue  # it is renamed along with its base
        owners = [cls, *cls.descendants()]
        is_read_by_base = any(kind in cls.lineage()[1:] for _, kind in found)
        if not (is_read_by_base or cls.shadows(_NAME) or any(_is_named_in_text(each) for each in owners)):
            with job.attempt(codes.MODULE_ATTRIBUTE, cls.node):
                job.edit.rename(_NAME, *(node for node, kind in found if kind in owners))


def _is_always_set(project: Project, node: ast.Attribute) -> bool:
    """The constructor sets it here, or here and in the other branch of an `if`."""
    function, statement = project.function_of(node), project.statement_of(node)
    if not (is_set(node) and is_on_self(node)) or function is None or function.name != "__init__":
        return False
    outer = project.parent(statement)
    return outer is function or (isinstance(outer, ast.If) and outer in function.body and statement in outer.orelse)


def _is_named_in_text(cls: Class) -> bool:
    """As in `getattr(self, "device")`."""
    calls = [call for call in cls.nodes(ast.Call) if getattr(call.func, "id", "").endswith("attr")]
    return any("device" in texts_in(call) for call in calls)
