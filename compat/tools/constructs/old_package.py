"""`pytorch_lightning` becomes `lightning.pytorch`, and each name that has moved is found in its new place."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from compat.diagnostics import codes
from compat.tools.analysis import NEW_PACKAGE, OLD_PACKAGE, Project, RawFinding, Source, lightning_path
from compat.tools.analysis.classes import is_in_old_package
from compat.tools.analysis.facts.configs import yaml_items
from compat.tools.analysis.facts.names import (
    RENAMED_MODULES,
    is_gone,
    is_old_name,
    old_names_in_text,
    other_package,
    successor,
)
from compat.tools.analysis.syntax import CannotRewrite, last_name, text_of, uses_of
from compat.tools.constructs import old_metrics, removed_imports, removed_utilities
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, finder, fixer


def _statements(project: Project) -> list[ast.Import | ast.ImportFrom]:
    """Those that import the old package."""
    return [each for each in _imports(project) if any(map(is_in_old_package, _modules_of(each)))]


def _imports(project: Project) -> list[ast.Import | ast.ImportFrom]:
    return [*project.nodes(ast.Import), *(each for each in project.nodes(ast.ImportFrom) if not each.level)]


def _modules_of(statement: ast.Import | ast.ImportFrom) -> list[str]:
    return [getattr(statement, "module", None) or alias.name for alias in statement.names]


@finder
def find(project: Project) -> Iterator[RawFinding]:
    yield from (RawFinding(codes.OLD_PACKAGE, each, OLD_PACKAGE, only_if_old=True) for each in _statements(project))
    # Lightning 2 installs a second copy of itself under the old name, whose classes do not mix with the first's.
    for place, name in old_names_in_text(project):
        if not is_gone(name):
            yield RawFinding(codes.OLD_PACKAGE, place, name, only_if_old=not project.has_switched)


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    project, todo = job.project, partial(job.todo, codes.OLD_PACKAGE)
    for node in project.nodes(ast.Constant):
        text = text_of(node) or ""
        is_named = text.startswith(f"{OLD_PACKAGE}.") and text.replace(".", "").isidentifier()
        if is_named and not (is_old_name(text) and is_gone(text)) and not _respelled_string(job, node):
            todo(node, "This string names a module of pytorch_lightning. Write its path in lightning.pytorch instead")
    for statement in _statements(project):
        folder = project.source_of(statement).path.parent
        is_hidden = (folder / "lightning.py").exists() or (folder / "lightning/__init__.py").exists()
        if is_hidden and not (folder / "__init__.py").exists():
            todo(
                statement,
                "The module `lightning` beside this file would hide Lightning 2 from `import lightning`. Rename it",
            )


@fixer(Phase.IMPORTS, after=[old_metrics.rewrite, removed_utilities.rewrite_annotations, removed_imports.rewrite])
def rewrite(job: Job) -> None:
    project, rule = job.project, codes.OLD_PACKAGE
    for statement in _statements(project):
        source = project.source_of(statement)
        with job.attempt(rule, statement):
            if isinstance(statement, ast.ImportFrom):
                _from(job, source, statement)
            else:
                job.edit.instead(statement, *(line for alias in statement.names for line in _plain(job, source, alias)))
    for item in yaml_items(project):
        if (new := _respelled(job, item.value or "")) and not job.is_ignored(rule, item):
            job.edit.replace_value(item, new)
    for node in project.nodes(ast.Constant):
        if new := _respelled_string(job, node):
            with job.attempt(rule, node):
                old, code = str(node.value), job.edit.code(node)
                job.edit.replace(node, code.replace(old, new) if old in code else f'"{new}"')


def _respelled_string(job: Job, node: ast.Constant) -> str | None:
    """For a class that a configuration names, or a module whose messages or warnings the project silences."""
    text = text_of(node) or ""
    if not is_in_old_package(text) or isinstance(parent := job.project.parent(node), ast.JoinedStr):
        return None
    is_logger = isinstance(parent, ast.Call) and last_name(parent) == "getLogger"
    is_logger |= isinstance(parent, ast.keyword) and last_name(job.project.parent(parent)) == "filterwarnings"
    return text.replace(OLD_PACKAGE, NEW_PACKAGE, 1) if is_logger else _respelled(job, text)


def _respelled(job: Job, text: str) -> str | None:
    if not is_old_name(text):
        return None
    path = lightning_path(text) or ""
    if package := other_package(job.release, path):
        return f"{package}.{path.rpartition('.')[2]}"
    new = successor(job.release, path)
    return new and f"{NEW_PACKAGE}.{new}"


def _is_used(job: Job, source: Source, name: str) -> bool:
    is_exported = source.path.name == "__init__.py" or any(
        text_of(each) == name for each in job.project.nodes(ast.Constant, source)
    )
    is_imported = any(
        alias.name == name and not is_in_old_package(each.module or "")
        for each in job.project.nodes(ast.ImportFrom)
        for alias in each.names
    )
    return is_exported or is_imported or any(each.id == name for each in job.project.nodes(ast.Name, source))


def _plain(job: Job, source: Source, alias: ast.alias) -> list[str]:
    if not is_in_old_package(alias.name):
        return [f"import {ast.unparse(alias)}"]
    if alias.asname is None:  # its uses go through the package's own name
        return [f"import {NEW_PACKAGE} as {OLD_PACKAGE}"]
    new = successor(job.release, lightning_path(alias.name) or "")
    if new is None and _is_used(job, source, alias.asname):
        raise CannotRewrite(f"Lightning 2 has no `{alias.name}`. See `lightning-compat explain LC401`")
    return [] if new is None else [f"import {f'{NEW_PACKAGE}.{new}'.rstrip('.')} as {alias.asname}"]


def _from(job: Job, source: Source, statement: ast.ImportFrom) -> None:
    module = lightning_path(statement.module or "") or ""
    by_module: dict[str, list[str]] = defaultdict(list)
    for alias in statement.names:
        path, local = f"{module}.{alias.name}".lstrip("."), alias.asname or alias.name
        new = successor(job.release, path)
        if alias.name == "*" and (home := successor(job.release, module)) is not None:
            new = f"{home}.*".lstrip(".")
        if package := other_package(job.release, path):
            by_module[package].append(ast.unparse(alias))
            continue
        if new is None:
            if alias.name == "*" or _is_used(job, source, local):
                by_module[statement.module or ""].append(ast.unparse(alias))  # `check` goes on finding it
            continue
        home, _, name = new.rpartition(".")
        may_change = name != local and not alias.asname and source.path.name != "__init__.py"
        if may_change and path not in RENAMED_MODULES and not uses_of(name, source.tree):
            for use in uses_of(local, source.tree):
                job.edit.replace(use, name)
            local = name
        by_module[f"{NEW_PACKAGE}.{home}".rstrip(".")].append(name if name == local else f"{name} as {local}")

    if [*by_module.values()] == [[ast.unparse(alias) for alias in statement.names]]:
        job.edit.set_module(statement, next(iter(by_module)))
    else:
        job.edit.instead(statement, *(f"from {home} import {', '.join(names)}" for home, names in by_module.items()))
