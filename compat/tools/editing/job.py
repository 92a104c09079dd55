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

if TYPE_CHECKING:
    from compat.tools.editing.editor import Editor
    from compat.tools.migrate.seen import Seen


class Todo(NamedTuple):
    """Something that a person must decide, or know. `line` is one of `source.lines`, in that version of the file."""

    code: str
    source: Source
    line: int
    message: str


NOTE, DIFFERENCE, SEEN = "note", "differs", "seen"  # in the place of a rule's code


class Job:
    def __init__(self, project: Project, edit: Editor, codes: Collection[str], *, is_idiomatic: bool = False) -> None:
        self.project = project
        self.release = project.release
        self.edit = edit
        self.todos: list[Todo] = []
        self.notes: list[Todo] = []
        self.seen: Seen | None = None  # under `--prove`, what a run of the old code showed
        self._is_idiomatic = is_idiomatic
        self._codes = codes
        self._ignores = cache(Ignores)

    @contextmanager
    def attempt(self, rule: Rule, node: ast.AST | Item) -> Iterator[None]:
        """The edits of the block take effect together. If it raises `CannotRewrite`, none does, and a TODO is left."""
        start, first_note = len(self.edit.pending), len(self.notes)
        try:
            yield
        except CannotRewrite as error:
            del self.edit.pending[start:], self.notes[first_note:]
            if not self.is_ignored(rule, node):
                self.todo(rule, error.node or node, str(error))
        if self.is_ignored(rule, node):
            del self.edit.pending[start:], self.notes[first_note:]

    def todo(self, rule: Rule, node: ast.AST | Item, message: str) -> None:
        if not self.is_ignored(rule, node):
            self.todos.append(Todo(rule.code, self.project.source_of(node), _line(node), message))

    def note(self, message: str, node: ast.AST | Item) -> None:
        """Tell of a difference that leaves the weights, the metrics and the best checkpoint alone."""
        self.notes.append(Todo(NOTE, self.project.source_of(node), _line(node), message))

    def keeps_quirk(self, difference: str, node: ast.AST | Item) -> bool:
        """Ask before adding code that only keeps an old quirk. `--idiomatic` says no, and lists `difference`."""
        if self._is_idiomatic:
            self.notes.append(Todo(DIFFERENCE, self.project.source_of(node), _line(node), difference))
        return not self._is_idiomatic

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
