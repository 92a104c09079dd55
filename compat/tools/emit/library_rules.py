"""Rules on what torch and its libraries have changed. One description serves both `check` and `migrate`."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from compat.diagnostics import Rule, codes
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.facts.libraries import Libraries, libraries_of
from compat.tools.analysis.findings import Node
from compat.tools.analysis.syntax import spreads, within
from compat.tools.editing.job import Job
from compat.tools.emit.tailoring import tailored
from compat.tools.registry import finder, fixer, release_finder, remedy_for

Fix = Callable[[Job], object]


class Change(NamedTuple):
    """With a `fix` it is rewritten. Without one it is a TODO, or, if it has no `remedy` either, a note."""

    node: Node
    subject: str
    message: str  # what today's library does, as a sentence without its full stop
    remedy: str = ""
    fix: Fix | None = None
    silent: bool = False  # there is no error, but another number
    is_quirk: bool = False  # `--idiomatic` leaves it as it is


Detector = Callable[[Project, Libraries], Iterable[Change]]
ACCEPT = f"accept that by ending this line with `# compat: ignore[{codes.LIBRARY_MEANING.code}]`"


def refused(*detectors: Detector) -> None:
    """Register what is wrong for today's libraries, whichever ones the code was written for."""
    finder(_register(codes.LIBRARY_NAME, detectors))


def changed(*detectors: Detector) -> None:
    """Register what may be right for today's libraries too, but meant something else to the project's own."""
    release_finder(_register(codes.LIBRARY_MEANING, detectors))


def _register(rule: Rule, detectors: Sequence[Detector]) -> Callable[[Project], Iterator[RawFinding]]:
    def changes(project: Project) -> Iterator[Change]:
        for change in (each for detect in detectors for each in detect(project, libraries_of(project))):
            yield change._replace(remedy=change.remedy or remedy_for(rule, change.subject))

    def find(project: Project) -> Iterator[RawFinding]:
        for each in (each for each in changes(project) if each.remedy):
            yield RawFinding(rule, each.node, each.subject, each.message, each.remedy, each.silent, bool(each.fix))

    @fixer()
    def rewrite(job: Job) -> None:
        notes: dict[str, list[Change]] = defaultdict(list)
        for each in changes(job.project):
            if job.is_ignored(rule, each.node) or (
                each.is_quirk and not job.keeps_quirk(f"{each.message}.", each.node)
            ):
                continue
            if each.fix:
                with job.attempt(rule, each.node):
                    each.fix(job)
            elif each.remedy:
                job.todo(rule, each.node, f"{each.message}. Instead: {each.remedy}")
            else:
                notes[each.subject].append(each)
        for first, *others in notes.values():
            where = f"here or at {len(others)} more such place{'s' * (len(others) > 1)}" if others else "here"
            job.note(f"{first.message}. `migrate --prove` tells whether that happens {where}.", first.node)

    return find


def calls_of(project: Project, package: str, *names: str) -> list[ast.Call]:
    """Those of a function or a class below `package`, by its own name and under whatever alias."""
    starts, ends = f"{package}.", tuple(f".{name}" for name in names)
    return project.calls_where(lambda each: isinstance(each, str) and each.startswith(starts) and each.endswith(ends))


def old_torch_helper(job: Job, name: str, user: ast.expr | ast.stmt) -> str:
    return job.edit.helper(name, tailored("old_torch", libraries_of(job.project).torch), user)


def calls_of_class(project: Project, cls: Class) -> list[ast.Call]:
    return project.calls_where(lambda each: each is cls)


def heirs_of(project: Project, start: str, *ends: str) -> list[Class]:
    """The classes that derive directly from one of a library's."""
    classes = (cls for source in project.sources for cls in project.index.classes_in(source))
    return [
        cls
        for cls in classes
        if any(isinstance(base, str) and base.startswith(start) and base.endswith(ends) for base in cls.bases)
    ]


def lacks(call: ast.Call, keyword: str, position: int = 99) -> bool:
    """It is sure not to be given that argument."""
    return not spreads(call) and len(call.args) <= position and all(each.arg != keyword for each in call.keywords)


def renaming(name: str, nodes: Sequence[ast.Attribute | Function]) -> Fix:
    return lambda job: job.edit.rename(name, *nodes)


def members_named(cls: Class, name: str) -> list[ast.Attribute | Function]:
    """Its method of that name, and each use of one in its body."""
    uses = (each for each in within(cls.node, ast.Attribute) if each.attr == name)
    return [*filter(None, [cls.methods.get(name)]), *uses]


def adding(call: ast.Call, *arguments: str) -> Fix:
    return lambda job: job.edit.arguments(call, {}, arguments)


def dropping(call: ast.Call, value: ast.expr) -> Fix:
    return lambda job: job.edit.arguments(call, {value: ()})


def naming(call: ast.Call, names: dict[ast.expr, str]) -> Fix:
    """Pass those arguments under these keywords. An empty one drops its argument."""
    return lambda job: job.edit.arguments(
        call, {value: [f"{name}={job.edit.code(value)}"] * bool(name) for value, name in names.items()}
    )


def wrapping(node: ast.expr, before: str, after: str = ")") -> Fix:
    return lambda job: job.edit.wrap(node, before, after)


def calling(node: ast.expr, method: str) -> Fix:
    """Call that method of its value."""
    is_tight = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    return wrapping(node, "" if is_tight else "(", f"{'' if is_tight else ')'}.{method}()")
