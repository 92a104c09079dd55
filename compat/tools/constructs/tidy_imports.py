"""An import goes if the rewrites took away its last use, and those from one module of Lightning's are joined."""

from __future__ import annotations

import ast
import re
import sys
from collections import defaultdict

from compat.diagnostics import codes
from compat.tools.analysis import Project, Source
from compat.tools.analysis.classes import NEW_PACKAGE
from compat.tools.editing.history import first_version
from compat.tools.editing.job import Job
from compat.tools.emit.imports import from_import
from compat.tools.registry import Phase, fixer

# Importing from these has no effect that a program could rely on.
_WITHOUT_EFFECTS = {"torch", "torchmetrics", "lightning", "numpy", "packaging", *sys.stdlib_module_names}


@fixer(Phase.TIDY)
def rewrite(job: Job) -> None:
    for source in job.project.sources:
        if (first := first_version(source)) is source or source.is_notebook or source.path.stem == "__init__":
            continue
        idle = _names_read(first) - _names_read(source)
        for statement in source.tree.body if idle else ():
            if isinstance(statement, ast.Import | ast.ImportFrom):
                kept = [each for each in statement.names if not _can_go(job.project, statement, each, idle)]
                if kept != statement.names:
                    with job.attempt(codes.OLD_PACKAGE, statement):
                        job.edit.instead(statement, *[_code(statement, kept)] * bool(kept))


def _names_read(source: Source) -> set[str]:
    return {node.id for scope in source.scopes for node in scope.nodes(ast.Name)}


def _can_go(project: Project, statement: ast.Import | ast.ImportFrom, alias: ast.alias, idle: set[str]) -> bool:
    name, source = alias.asname or alias.name, project.source_of(statement)
    package = (getattr(statement, "module", None) or alias.name).partition(".")[0]
    if name not in idle or package not in _WITHOUT_EFFECTS or bool(getattr(statement, "level", False)):
        return False
    # A string may be an annotation, an entry of `__all__` or code for `eval`, and another file may import the name.
    texts = (node.value for node in project.nodes(ast.Constant, source) if isinstance(node.value, str))
    if project.calls("eval", "globals") or any(re.fullmatch(rf"(.*\[)?{name}([.\[\],].*)?", text) for text in texts):
        return False
    return not any(
        (other.module or "").rpartition(".")[2] == source.path.stem and {name, "*"} & {x.name for x in other.names}
        for other in project.nodes(ast.ImportFrom)
    ) and not any(getattr(node.value, "id", "") == source.path.stem for node in project.attributes(name))


def _code(statement: ast.Import | ast.ImportFrom, aliases: list[ast.alias]) -> str:
    names = [ast.unparse(each) for each in aliases]
    if isinstance(statement, ast.Import):
        return f"import {', '.join(names)}"
    return from_import(statement.module or "", names, is_broken=statement.lineno != statement.end_lineno)


@fixer(Phase.TIDY, after=[rewrite])
def join(job: Job) -> None:
    for source in job.project.sources:
        by_module = defaultdict(list)
        for each in source.tree.body if first_version(source) is not source and not source.is_notebook else ():
            if isinstance(each, ast.ImportFrom) and each.names[0].name != "*" and not each.level:
                by_module[each.module or ""].append(each)
        for module, (first, *later) in by_module.items():
            if later and module.startswith(NEW_PACKAGE) and not any(_is_commented(source, each) for each in later):
                with job.attempt(codes.OLD_PACKAGE, first):
                    aliases = {ast.unparse(alias): alias for each in (first, *later) for alias in each.names}
                    job.edit.instead(first, _code(first, list(aliases.values())))
                    for each in later:
                        job.edit.instead(each)


def _is_commented(source: Source, statement: ast.stmt) -> bool:
    return any("#" in line for line in source.lines[statement.lineno - 2 : statement.end_lineno])
