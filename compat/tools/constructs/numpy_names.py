"""Names that NumPy has removed."""

from __future__ import annotations

from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases.libraries import numpy
from compat.tools.analysis import Project, RawFinding, scope_of
from compat.tools.analysis.uses import attribute_for, missing_names
from compat.tools.editing.job import Job
from compat.tools.registry import finder, fixer


def _name_in(dotted: str) -> str:
    """The removed name that a chain begins with; else empty."""
    package, name, *_ = f"{dotted}.".split(".")
    return name if package == "numpy" and name in numpy.REMOVED else ""


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for use in missing_names(project, _name_in):
        yield RawFinding(codes.NUMPY_NAME, use.node, f"numpy.{_name_in(use.dotted)}")


@fixer()
def rewrite(job: Job) -> None:
    for use in missing_names(job.project, _name_in):
        name = _name_in(use.dotted)
        if node := attribute_for(use, f"numpy.{name}"):
            with job.attempt(codes.NUMPY_NAME, node):
                if name in numpy.RENAMED:
                    job.edit.replace(node, f"{job.edit.code(node.value)}.{numpy.RENAMED[name]}")
                elif name in numpy.BUILT_IN and not scope_of(node).holder_of(numpy.BUILT_IN[name]):
                    job.edit.replace(node, numpy.BUILT_IN[name])
