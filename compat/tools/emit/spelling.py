"""Writing a name from another package into a file, with the imports that the file has or with a new one."""

from __future__ import annotations

import ast

from compat.tools.analysis import scope_of
from compat.tools.analysis.outline import Imported
from compat.tools.analysis.syntax import CannotRewrite
from compat.tools.editing.job import Job

_IMPORT_THEIR_PARTS = ("numpy", "torch", "torchvision")
_SPELLED_OUT = ("collections.abc", "PIL.Image")  # whose names say little by themselves


def spelling(job: Job, dotted: str, user: ast.AST) -> str:
    """How `user` can spell a name from outside the project, which is imported if need be."""
    module, _, name = dotted.rpartition(".")
    scope, top = scope_of(user), dotted.partition(".")[0]
    meanings = {root: job.project.index.dotted(ast.Name(root), scope) for root in scope.source.scopes[0].bindings}
    for root, meant in sorted(meanings.items(), key=lambda each: -len(each[1])):
        leads_there = meant in (dotted, module) or (top in _IMPORT_THEIR_PARTS and dotted.startswith(f"{meant}."))
        if leads_there and _is_imported_above(root, user):
            return root + dotted.removeprefix(meant)
    is_free = not any(name in each.bindings for each in scope.source.scopes)
    if (
        is_free
        and ("." in module or module == "typing")
        and top not in _IMPORT_THEIR_PARTS
        and module not in _SPELLED_OUT
    ):
        job.edit.add_import(f"from {module} import {name}", user)
        return name
    if scope.holder_of(top) and job.project.index.dotted(ast.Name(top), scope) != top:
        if not is_free:
            raise CannotRewrite(f"This needs `{dotted}`, but the name `{top}` is taken here. Rename yours", user)
        job.edit.add_import(f"from {module} import {name}", user)
        return name
    wanted = top if top in _IMPORT_THEIR_PARTS else module
    written = (alias for each in scope.source.scopes[0].nodes(ast.Import) for alias in each.names)
    if not (_is_imported_above(top, user) and ("." not in wanted or wanted in (a.name for a in written))):
        job.edit.add_import(f"import {wanted}", user)
    return dotted


def _is_imported_above(name: str, user: ast.AST) -> bool:
    holder = scope_of(user).holder_of(name)
    if holder is None or not all(isinstance(each, Imported) for each in holder.bindings[name]):
        return False
    statements: list[ast.Import | ast.ImportFrom] = [*holder.nodes(ast.Import), *holder.nodes(ast.ImportFrom)]
    lines = (each.lineno for each in statements if name in map(local_name, each.names))
    return holder is not scope_of(user) or min(lines, default=0) < getattr(user, "lineno", 0)


def local_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]
