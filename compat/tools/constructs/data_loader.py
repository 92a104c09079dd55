"""`@pl.data_loader` goes."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.syntax import CannotRewrite, last_name, words_in
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, finder, fixer


def _decorators(project: Project) -> Iterator[tuple[ast.FunctionDef, ast.expr]]:
    for method in project.nodes(ast.FunctionDef):
        yield from ((method, each) for each in method.decorator_list if project.lightning_name(each) == "data_loader")


@finder
def find(project: Project) -> Iterator[RawFinding]:
    return (RawFinding(codes.DATA_LOADER, decorator, "@data_loader") for _, decorator in _decorators(project))


@fixer(Phase.PREPARE)
def rewrite(job: Job) -> None:
    for method, decorator in _decorators(job.project):
        if cls := job.project.class_of(method):
            with job.attempt(codes.DATA_LOADER, decorator):
                _undecorate(job, cls, method, decorator)


def _undecorate(job: Job, cls: Class, method: Function, decorator: ast.expr) -> None:
    style = job.release.data_loader_decorator
    for use in job.project.references(cls, method.name) if style != "plain" else ():
        if last_name(use.value) == "trainer":
            continue
        if style == "property":
            raise CannotRewrite(
                f"The decorator made `{method.name}` a property. Build the loader once, and keep it", use
            )
        if not method.name.startswith(("train", "tng")):
            raise CannotRewrite(
                f"The decorator made `{method.name}()` give a list of loaders. Take that into account", use
            )
        if any("random" in word.lower() or "split" in word.lower() for word in words_in(method)):
            raise CannotRewrite(
                f"The decorator built this loader once, and `{method.name}()` would now split anew", use
            )
    job.edit.drop_decorator(method, decorator)
