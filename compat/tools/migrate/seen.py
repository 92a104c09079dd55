"""`job.seen`: asking what a run of the old code showed, by the nodes of a later version of its files."""

from __future__ import annotations

import ast
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

from compat.tools.analysis import Class, Project, Source
from compat.tools.analysis.runs import Call, Fit, Run, Task, Value
from compat.tools.analysis.syntax import last_name, within
from compat.tools.editing.job import SEEN, Todo
from compat.tools.migrate.todos import moved_to

_Answer = TypeVar("_Answer")


class Witness:
    """A run, and the files as they were in it. One serves all the fixers."""

    def __init__(self, run: Run, originals: Iterable[Source]) -> None:
        self.run = run
        self._originals = {each.path: each for each in originals}
        self._by_line: dict[tuple[Path, int], list[Call]] = defaultdict(list)
        for call in run.calls:
            self._by_line[call.path, call.line].append(call)
        self._statements = cache(self._original_statements)

    def calls(self, source: Source, node: ast.Call) -> list[Call]:
        original = self._original_call(source, node)
        if original is None:
            return []
        path, end = _real(source.path), (original.end_lineno, original.end_col_offset)
        near = [each for line in range(original.lineno, (end[0] or 0) + 1) for each in self._by_line[path, line]]
        return [each for each in near if (each.span == end if each.span else self._is_made_by(each, original, source))]

    def _is_made_by(self, call: Call, node: ast.Call, source: Source) -> bool:
        """By its line alone: the node that names the callee, or else the outermost, as for `instantiate(...)`."""
        calls = within(self._originals[source.path].tree, ast.Call)
        here = [each for each in calls if call.line in (each.lineno, each.func.end_lineno)]
        return node in ([each for each in here if last_name(each) == call.callee] or here[:1])

    def ran(self, source: Source, node: ast.AST) -> bool | None:
        lines = self.run.lines.get(_real(source.path), frozenset())
        statements = self._statements(source).get(_statement_line(source, source, node))
        return any(not lines.isdisjoint(own_lines(each)) for each in statements) if statements else None

    def _original_statements(self, source: Source) -> dict[int, list[ast.stmt]]:
        """By the line at which each now stands."""
        found = defaultdict(list)
        if (original := self._originals.get(source.path)) is not None:
            for statement in ast.walk(original.tree):
                if isinstance(statement, ast.stmt):
                    found[_statement_line(source, original, statement)].append(statement)
        return found

    def _original_call(self, source: Source, node: ast.Call) -> ast.Call | None:
        """A statement may hold several calls, and a rewrite may have renamed or reordered them."""
        if self._originals.get(source.path) is source:
            return node
        statement: ast.AST = node
        while not isinstance(statement, ast.stmt):
            statement = source.parents[statement]
        now = _own_calls([statement])
        before = _own_calls(self._statements(source).get(_statement_line(source, source, node), ()))
        for key in ast.dump, last_name:
            ours, theirs = ([each for each in calls if key(each) == key(node)] for calls in (now, before))
            if len(ours) == len(theirs):
                return theirs[ours.index(node)]
        old_names, new_names = ({last_name(each) for each in calls} for calls in (before, now))
        ours = [each for each in now if last_name(each) not in old_names]
        theirs = [each for each in before if last_name(each) not in new_names]
        return theirs[ours.index(node)] if node in ours and len(ours) == len(theirs) else None


class Seen:
    """An empty answer means that the run does not tell. Any other is reported as something that a rewrite rests on.

    The answers hold for the flags and the files of that one run.
    """

    def __init__(self, witness: Witness, project: Project, report: Callable[[Todo], None]) -> None:
        self._witness, self._project, self._report = witness, project, report

    def calls(self, node: ast.Call) -> list[Call]:
        """Each different way in which `node` called Lightning or a metric, directly or through a library."""
        return self._told(self._calls(node), node, f"the arguments of this call of `{last_name(node)}`")

    def task(self, node: ast.Call) -> Task | None:
        """For a metric's constructor or function, if all of its inputs were of one kind."""
        tasks = [task for call in self._calls(node) for task in call.tasks]
        known = [task for task in tasks if task is not None]
        is_one = len(known) == len(tasks) and len({task._replace(highest_label=0) for task in known}) == 1
        task = max(known, key=lambda each: each.highest_label) if is_one else None
        return self._told(task, node, f"the shapes and types of what `{last_name(node)}` was given")

    def fits(self, node: ast.Call) -> list[Fit]:
        """Those of the Trainer that `node` built, or those that `node` started."""
        calls = [id(each) for each in self._calls(node)]
        fits = [each for each in self._witness.run.fits if id(each.trainer) in calls or id(each.call) in calls]
        return self._told(fits, node, "this Trainer's module, callbacks and optimizers")

    def fits_of(self, cls: Class) -> list[Fit]:
        """Those whose module, or one of whose callbacks, was an instance of `cls`."""
        fits = [
            fit
            for fit in self._witness.run.fits
            if any(cls.name in each.bases for each in (fit.module, *fit.callbacks))
        ]
        return self._told(fits, cls.node, f"the Trainer and the optimizers that `{cls.name}` ran with")

    def returned(self, cls: Class, method: str) -> list[Value]:
        """One value of each kind that a step, an epoch end or `configure_optimizers` returned, by its old name."""
        owner, function = cls.method(method) or (cls, cls.node)
        place = _real(owner.source.path), owner.name, method
        values = [each.value for each in self._witness.run.returns if each[:3] == place]
        return self._told(values, function, f"what `{method}` returned")

    def ran(self, node: ast.AST) -> bool | None:
        """Whether the run reached its statement, or None if a rewrite has added that. This is never reported."""
        return self._witness.ran(self._project.source_of(node), node)

    def _calls(self, node: ast.Call) -> list[Call]:
        return self._witness.calls(self._project.source_of(node), node)

    def _told(self, answer: _Answer, node: ast.expr | ast.stmt, what: str) -> _Answer:
        if answer:
            self._report(Todo(SEEN, self._project.source_of(node), node.lineno, f"The run showed {what}."))
        return answer


def own_lines(statement: ast.stmt) -> range:
    """Without those of the statements inside it."""
    inner = [each.lineno for each in getattr(statement, "body", ())]
    return range(statement.lineno, max(min(inner, default=(statement.end_lineno or 0) + 1), statement.lineno + 1))


def _statement_line(source: Source, home: Source, node: ast.AST) -> int:
    """Where in `source` the statement stands that holds `node`, which is one of `home`."""
    return moved_to(source, Todo(SEEN, home, getattr(node, "lineno", 1), "")).line


def _own_calls(statements: Sequence[ast.stmt]) -> list[ast.Call]:
    calls, waiting = [], [child for each in statements for child in ast.iter_child_nodes(each)]
    for node in waiting:
        if not isinstance(node, ast.stmt):
            calls += [node] if isinstance(node, ast.Call) else []
            waiting += ast.iter_child_nodes(node)
    return sorted(calls, key=lambda call: (call.end_lineno, call.end_col_offset))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
