"""`@pl.data_loader` goes."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import Unsure, last_name, words_in
from compat.tools.outline import Function


def rewrite(job: Job) -> None:
    for cls in job.project.classes:
        for method in cls.methods.values():
            for decorator in method.decorator_list:
                if job.project.lightning_name(decorator) == "data_loader":
                    with job.attempt(codes.DATA_LOADER, decorator):
                        _undecorate(job, cls, method, decorator)


def _undecorate(job: Job, cls: Class, method: Function, decorator: ast.expr) -> None:
    style = job.release.data_loader_decorator
    for use in job.project.references(cls, method.name) if style != "plain" else ():
        if last_name(use.value) == "trainer":
            continue
        if style == "property":
            raise Unsure(f"The decorator made `{method.name}` a property. Build the loader once, and keep it", use)
        if not method.name.startswith(("train", "tng")):
            raise Unsure(f"The decorator made `{method.name}()` give a list of loaders. Take that into account", use)
        if any("random" in word.lower() or "split" in word.lower() for word in words_in(method)):
            raise Unsure(f"The decorator built this loader once, and `{method.name}()` would now split anew", use)
    job.edit.drop_decorator(method, decorator)
