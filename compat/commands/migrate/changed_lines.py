"""The statements that a migration changed, and which of them a run of the new code reached."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from compat.io.paths import shown
from compat.tools.analysis import Function, Source
from compat.tools.editing.history import line_in
from compat.tools.migrate import Plan
from compat.tools.migrate.seen import own_lines

_MOST_FILES, _MOST_RANGES = 12, 10


class Statement(NamedTuple):
    """One of the new code, without the statements inside it."""

    source: Source
    original: Source | None  # None in a helper that the migration adds
    lines: range
    function: str  # the one that it lies in, or is the head of
    is_changed: bool
    has_run: bool

    @property
    def text(self) -> str:
        return "\n".join(self.source.lines[self.lines.start - 1 : self.lines.stop - 1])

    def old_line(self, line: int) -> int | None:
        return None if self.original is None else line_in(self.original, self.source, line)


class Coverage:
    def __init__(self, sources: Sequence[Source], result: Plan, lines: Mapping[str, Sequence[int]]) -> None:
        """`lines` are those that ran, by the real paths of their files."""
        self._ran = {Path(path): set(numbers) for path, numbers in lines.items()}
        self._result = result
        self._originals: dict[Source, Source | None] = {result.changes.get(each, each): each for each in sources}
        self._originals |= dict.fromkeys(result.created)
        self.statements = [
            statement
            for source, original in self._originals.items()
            if source is not original or self._lines_of(source)
            for statement in self._statements_of(source, original)
        ]

    def at(self, path: Path, line: int) -> Statement | None:
        found = [each for each in self.statements if line in each.lines and _real(each.source) == path]
        return found[-1] if found else None

    @property
    def reached(self) -> tuple[int, int]:
        """How many of the changed statements in the user's own files ran, and how many there are."""
        changed = [each.has_run for each in self.statements if each.is_changed and each.original is not None]
        return sum(changed), len(changed)

    def unreached(self) -> list[str]:
        """A line for each file."""
        found = []
        for source in self._result.changes.values():
            missed = [each for each in self.statements if each.source is source and each.is_changed and each.original]
            if not self._lines_of(source):
                found.append(f"{shown(source.path)}: the run never used this file")
            elif ranges := list(_ranges(missed)):
                more = f" and {len(ranges) - _MOST_RANGES} more" * (len(ranges) > _MOST_RANGES)
                found.append(f"{shown(source.path)}:{', '.join(ranges[:_MOST_RANGES])}{more}")
        found.sort(key=lambda line: line.endswith("this file"))
        return found[:_MOST_FILES] + [f"and {len(found) - _MOST_FILES} more files"] * (len(found) > _MOST_FILES)

    def _lines_of(self, source: Source) -> set[int]:
        return self._ran.get(_real(source), set())

    def _statements_of(self, source: Source, original: Source | None) -> Iterator[Statement]:
        changed, ran = _changed_lines(original, source), self._lines_of(source)
        added = self._result.helpers.difference(original.scopes[0].bindings if original else ())
        helpers = [each for each in source.tree.body if added.intersection(_names_bound_by(each))]
        waiting: list[tuple[ast.AST, str]] = [(source.tree, "")]
        while waiting:
            node, function = waiting.pop()
            function = node.name if isinstance(node, Function) else function
            waiting += [(child, function) for child in reversed(list(ast.iter_child_nodes(node)))]
            if isinstance(node, ast.stmt) and _can_run(node):
                lines = own_lines(node)
                # The head of a function counts once that has been called.
                proof = range(node.body[0].lineno, (node.end_lineno or 0) + 1) if isinstance(node, Function) else lines
                is_helper = any(each.lineno <= node.lineno <= (each.end_lineno or 0) for each in helpers)
                is_changed, has_run = not changed.isdisjoint(lines), not ran.isdisjoint(proof)
                yield Statement(source, None if is_helper else original, lines, function, is_changed, has_run)


def _names_bound_by(statement: ast.stmt) -> list[str]:
    targets = getattr(statement, "targets", [getattr(statement, "target", None)])
    return [getattr(statement, "name", ""), *(each.id for each in targets if isinstance(each, ast.Name))]


def _can_run(statement: ast.stmt) -> bool:
    """Python makes no code for these."""
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    is_annotation = isinstance(statement, ast.AnnAssign) and statement.value is None
    return not (is_text or is_annotation or isinstance(statement, ast.Global | ast.Nonlocal))


def _changed_lines(old: Source | None, new: Source) -> set[int]:
    """Comments and indentation aside. Where lines were only taken out of a statement, that has changed too."""
    if old is new:
        return set()
    before, after = ([line.strip() for line in each.lines] if each else [] for each in (old, new))
    changed = set()
    for kind, _, _, start, end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if kind == "delete" and 0 < start < len(after) and after[start - 1].endswith((",", "(")):
            changed.add(start)
        elif kind != "equal":
            changed |= {number + 1 for number in range(start, end) if after[number][:1] not in ("", "#")}
    return changed


def _ranges(changed: Sequence[Statement]) -> Iterator[str]:
    """Those that did not run. Neighbours share a range."""
    first = last = 0
    for each in changed:
        if first and (each.has_run or each.lines.start > last + 2):
            yield str(first) if first == last else f"{first}-{last}"
            first = 0
        if not each.has_run:
            first, last = first or each.lines.start, each.lines.stop - 1
    if first:
        yield str(first) if first == last else f"{first}-{last}"


def _real(source: Source) -> Path:
    return Path(os.path.realpath(source.path))
