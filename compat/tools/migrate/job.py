"""What one rule works with: the project to read, an editor, and a place for what it could not do."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from compat.diagnostics import Rule
from compat.tools.check.ignores import Ignores
from compat.tools.migrate.editing.editor import Editor
from compat.tools.migrate.project import Project
from compat.tools.migrate.syntax import Unsure
from compat.tools.sources import Source


@dataclass(frozen=True)
class Doubt:
    """Something that a person must decide. `line` is one of `source.lines`, in that version of the file."""

    code: str
    source: Source
    line: int
    message: str


class Job:
    def __init__(self, project: Project, codes: Collection[str]) -> None:
        self.project = project
        self.release = project.release
        self.edit = Editor(project)
        self.doubts: list[Doubt] = []
        self.notes: list[str] = []
        self._codes = codes
        self._ignores: dict[Source, Ignores] = {}

    @contextmanager
    def attempt(self, rule: Rule, node: ast.AST) -> Iterator[None]:
        """The edits of the block take effect together. If it raises `Unsure`, none does, and a TODO is left."""
        start = len(self.edit.pending)
        try:
            yield
        except Unsure as unsure:
            del self.edit.pending[start:]
            if not self.is_ignored(rule, node):
                self.doubt(rule, unsure.node or node, str(unsure))
        if self.is_ignored(rule, node):
            del self.edit.pending[start:]

    def doubt(self, rule: Rule, node: ast.AST, message: str) -> None:
        if not self.is_ignored(rule, node):
            self.doubts.append(Doubt(rule.code, self.project.source_of(node), _line(node), message))

    def note(self, message: str) -> None:
        self.notes.append(message)

    def selects(self, rule: Rule) -> bool:
        return rule.code in self._codes

    def is_ignored(self, rule: Rule, node: ast.AST) -> bool:
        return self.is_ignored_at(rule, self.project.source_of(node), _line(node))

    def is_ignored_at(self, rule: Rule, source: Source, line: int) -> bool:
        if source not in self._ignores:
            self._ignores[source] = Ignores(source)
        return not self.selects(rule) or self._ignores[source].covers(rule.code, *source.locate(line))


def _line(node: ast.AST) -> int:
    return getattr(node, "lineno", 1)
