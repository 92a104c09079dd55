"""Tests of Lightning's version, which would go the other way after the switch. Each keeps the answer that it had."""

from __future__ import annotations

import ast
import operator
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from packaging.version import Version

from compat.diagnostics import codes
from compat.tools.analysis import Project, scope_of
from compat.tools.analysis.syntax import CannotRewrite, is_on_self, is_set, last_name, within
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.In: lambda a, b: a in b, ast.NotIn: lambda a, b: a not in b},
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("parse", "parse_version", "Version", "LooseVersion", "StrictVersion"), Version),
    **{"int": int, "float": float, "str": str, "tuple": tuple, "list": list, "map": map},
}
_OF_A_VERSION = ("split", "startswith", "major", "minor", "micro", "release")
_UNCLEAR = (
    "This tests Lightning's version, and may go the other way on Lightning 2. Keep only the branch that your release "
    "took, and migrate again"
)


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    project = job.project
    versions = [each for each in project.attributes("__version__") if project.lightning_name(each)]
    folded: list[ast.If] = []
    for test in dict.fromkeys(test for version in versions for test in _tests(project, version)):
        if any(each in folded for each in project.ancestors(test)):
            job.todo(
                codes.OLD_PACKAGE,
                test,
                "This tests Lightning's version inside another such test, which `migrate` cannot rewrite. Join the "
                "two into one condition",
            )
            continue
        with job.attempt(codes.OLD_PACKAGE, test):
            try:
                holds = bool(_value(job, test))
            except (TypeError, ValueError, LookupError, AttributeError, RecursionError):
                raise CannotRewrite(_UNCLEAR) from None
            statement = project.parent(test)
            if isinstance(statement, ast.If) and (code := _branch(job, statement, holds)) is not None:
                job.edit.instead(statement, *filter(None, [code]))
                folded.append(statement)
            elif isinstance(statement, ast.Assert) and holds:
                job.edit.instead(statement)
            else:
                job.edit.replace(test, str(holds))


def _tests(project: Project, version: ast.expr, depth: int = 3) -> Iterator[ast.expr]:
    """The comparisons that the version reaches, directly or through a variable."""
    for node in project.ancestors(version):
        if isinstance(node, ast.Compare) or (isinstance(node, ast.Call) and last_name(node) == "startswith"):
            yield node
        elif isinstance(node, ast.Assign) and depth:
            for use in (use for target in node.targets for use in _reads(project, target)):
                yield from _tests(project, use, depth - 1)
        elif isinstance(node, ast.Call):
            if last_name(node) in (*_FUNCTIONS, *_OF_A_VERSION):
                continue
        elif isinstance(node, ast.expr) and not isinstance(node, ast.JoinedStr | ast.Dict):
            continue
        return


def _reads(project: Project, target: ast.expr) -> list[ast.expr]:
    if is_on_self(target):
        return [each for each in project.attributes(target.attr) if not is_set(each)]
    names = {each.id for each in within(target, ast.Name)}
    found = (each for each in project.nodes(ast.Name, project.source_of(target)) if each.id in names)
    return [each for each in found if not is_set(each) and scope_of(each).holder_of(each.id) is scope_of(target)]


def _value(job: Job, node: ast.expr | None) -> Any:
    """As it was under the release. Only what people do to a version is worked out; anything else is a ValueError."""
    match node:
        case None:
            return None
        case ast.Constant(value=value):
            return value
        case ast.Attribute(attr="__version__") if job.project.lightning_name(node):
            return job.release.version
        case ast.Attribute(attr=name) if name in _OF_A_VERSION:
            return getattr(_value(job, node.value), name)
        case ast.Name() | ast.Attribute() if last_name(node) in _FUNCTIONS:
            return _FUNCTIONS[last_name(node)]
        case ast.Name() | ast.Attribute() if job.project.value_of(node) is not node:
            return _value(job, job.project.value_of(node))
        case ast.Call(keywords=[]):
            return _value(job, node.func)(*(_value(job, each) for each in node.args))
        case ast.Tuple() | ast.List():
            return (tuple if isinstance(node, ast.Tuple) else list)(_value(job, each) for each in node.elts)
        case ast.Subscript():
            return _value(job, node.value)[_value(job, node.slice)]
        case ast.Slice():
            return slice(_value(job, node.lower), _value(job, node.upper), _value(job, node.step))
        case ast.Compare():
            values = [_value(job, each) for each in (node.left, *node.comparators)]
            return all(_COMPARISONS[type(op)](*values[at : at + 2]) for at, op in enumerate(node.ops))
    raise ValueError(node)


def _branch(job: Job, statement: ast.If, holds: bool) -> str | None:
    """The code that ran, with its comments. None where the `if` cannot simply be taken away."""
    lines, kept = job.project.source_of(statement).lines, statement.body if holds else statement.orelse
    is_chained = any(lines[each.lineno - 1].lstrip().startswith("elif") for each in (statement, *kept[:1]))
    texts = (each for part in kept for each in within(part, ast.Constant))
    if is_chained or any(each.lineno != each.end_lineno for each in texts):
        return None
    if not kept:
        return ""
    first = kept[0].lineno - 1
    if lines[first][: kept[0].col_offset].strip() or getattr(kept[0], "decorator_list", None):
        return None
    while lines[first - 1].lstrip().startswith("#"):
        first -= 1
    code = textwrap.dedent("\n".join(lines[first : kept[-1].end_lineno]))
    return None if code[0].isspace() else code
