"""What one fixer works with: the project to read, an editor, and a place for what it could not do."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from compat.diagnostics import Rule
from compat.tools.analysis import Project, Source
from compat.tools.analysis.ignores import Ignores
from compat.tools.analysis.syntax import CannotRewrite
from compat.tools.analysis.yaml_files import Item

if TYPE_CHECKING:  # `check` imports the fixers too, and LibCST takes longer to import than it takes to run
    from compat.tools.editing.editor import Editor


class Todo(NamedTuple):
    """Something that a person must decide. `line` is one of `source.lines`, in that version of the file."""

    code: str
    source: Source
    line: int
    message: str


class Job:
    def __init__(self, project: Project, edit: Editor, codes: Collection[str]) -> None:
        self.project = project
        self.release = project.release
        self.edit = edit
        self.todos: list[Todo] = []
        self.notes: list[str] = []
        self._codes = codes
        self._ignores = cache(Ignores)

    @contextmanager
    def attempt(self, rule: Rule, node: ast.AST) -> Iterator[None]:
        """The edits of the block take effect together. If it raises `CannotRewrite`, none does, and a TODO is left."""
        start = len(self.edit.pending)
        try:
            yield
        except CannotRewrite as error:
            del self.edit.pending[start:]
            if not self.is_ignored(rule, node):
                self.todo(rule, error.node or node, str(error))
        if self.is_ignored(rule, node):
            del self.edit.pending[start:]

    def todo(self, rule: Rule, node: ast.AST, message: str) -> None:
        if not self.is_ignored(rule, node):
            self.todos.append(Todo(rule.code, self.project.source_of(node), _line(node), message))

    def note(self, message: str) -> None:
        self.notes.append(message)

    def selects(self, rule: Rule) -> bool:
        return rule.code in self._codes

    def is_ignored(self, rule: Rule, node: ast.AST | Item) -> bool:
        source = self.project.source_of(node)
        return not self.selects(rule) or self._ignores(source).covers(rule.code, *source.locate(_line(node)))

    def ignores_all(self, rule: Rule, sites: Sequence[ast.AST]) -> bool:
        """For a rewrite that lands elsewhere than the findings which call for it."""
        return bool(sites) and all(self.is_ignored(rule, each) for each in sites)


@dataclass
class Rewriter:
    """The base of a rewrite whose steps share some state."""

    job: Job

    def __post_init__(self) -> None:
        self.project, self.release, self.edit = self.job.project, self.job.release, self.job.edit


def _line(node: ast.AST | Item) -> int:
    return getattr(node, "lineno", 1)
