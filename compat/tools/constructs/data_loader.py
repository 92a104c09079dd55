"""`@pl.data_loader` goes."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.syntax import CannotRewrite, last_name, literal, returns_of, words_in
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
    for call in job.project.lightning_calls("data_loader"):
        if job.release.data_loader_decorator != "property" and len(call.args) == 1:
            with job.attempt(codes.DATA_LOADER, call):
                job.edit.replace(call, job.edit.code(call.args[0]))


def _undecorate(job: Job, cls: Class, method: Function, decorator: ast.expr) -> None:
    style = job.release.data_loader_decorator
    for use in job.project.references(cls, method.name) if style != "plain" else ():
        if last_name(use.value) == "trainer":
            continue
        if any("random" in word.lower() or "split" in word.lower() for word in words_in(method)):
            raise CannotRewrite(
                f"The decorator built this loader once. Without it, `{method.name}` would draw another split here. "
                "Build the data set in `__init__`, and remove the decorator",
                use,
            )
        if style == "property":
            job.edit.wrap(use, "", "()")
        elif not method.name.startswith(("train", "tng")):
            _keep_list(job, method, use)
    job.edit.drop_decorator(method, decorator)


def _keep_list(job: Job, method: Function, use: ast.Attribute) -> None:
    """The decorator put a lone loader of evaluation in a list."""
    project, call = job.project, job.project.parent(use)
    values = [value for each in returns_of(method) if each.value for value in project.values_of(each.value)]
    if values and all(isinstance(each, ast.List | ast.ListComp) for each in values):
        return
    if not (isinstance(call, ast.Call) and values and all(last_name(each) == "DataLoader" for each in values)):
        raise CannotRewrite(
            f"The `data_loader` decorator made `{method.name}()` return a list of loaders. Remove the decorator, and "
            "change this line to use what the method itself returns",
            use,
        )
    if isinstance(item := project.parent(call), ast.Subscript) and literal(item.slice) == 0:
        job.edit.replace(item, job.edit.code(call))
    else:
        job.edit.wrap(call, "[", "]")
