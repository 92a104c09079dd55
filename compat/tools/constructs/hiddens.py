"""Truncated back-propagation, which needs a person."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding, body_of
from compat.tools.analysis.facts.hooks import calls_itself, old_hooks, own_parameters
from compat.tools.registry import finder

_LENGTH = "truncated_bptt_steps"


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for cls in project.modules:
        for name, node in old_hooks(project, cls, ("tbptt_split_batch", _LENGTH)):
            yield RawFinding(codes.HIDDENS, node, name, only_if_old=calls_itself(cls, name))
        if _LENGTH in cls.source.text:
            yield from _split_lengths(project, cls)
    for _, step in project.methods("training_step"):
        own, required = own_parameters(step)
        for place, parameter in enumerate(own):
            if parameter.arg == "hiddens":
                is_optional = place >= required
                yield RawFinding(codes.HIDDENS, parameter, "hiddens", silent=is_optional, only_if_old=is_optional)


def _split_lengths(project: Project, cls: Class) -> Iterator[RawFinding]:
    for scope in cls.scope, *map(body_of, cls.methods.values()):
        for assignment in scope.nodes(ast.Assign):
            is_constant = isinstance(assignment.value, ast.Constant)
            written = _LENGTH if scope is cls.scope else f"self.{_LENGTH}"
            is_on = bool(getattr(assignment.value, "value", None)) if is_constant else scope is not cls.scope
            if is_on and written in map(ast.unparse, assignment.targets):
                yield RawFinding(codes.HIDDENS, assignment, _LENGTH, only_if_old=True)
