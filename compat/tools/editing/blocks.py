"""Adding, replacing and removing the statements of a block. A comment stays with the code that it is about."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from compat.tools.editing.splicing import Inside, Splice
from compat.tools.editing.text import Span, Text, indent_of

_IS_CODE = re.compile(r"\s*#\s*(?:[\w.\[\]'\"]+\s*=|[\w.]+\(|(?:from|import) [\w.]+|compat-magic)")


@dataclass
class Around:
    """What becomes of a statement. With `instead` None it stays."""

    before: list[str] = field(default_factory=list)
    instead: list[str] | None = None
    after: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)  # from the parts of it that were replaced
    is_edited: bool = False  # some part of it changes, so what comes `before` belongs under its comment


def describes_code(comment: str) -> bool:
    """False for code that was commented out, which outlives the line below it."""
    return not _IS_CODE.match(comment)


def block_splice(
    text: Text, block: Sequence[ast.stmt], indent: str | None, around: Mapping[ast.stmt, Around], moved: str
) -> Splice:
    """`indent` is that of the block's header; None at the top of a file. `moved` is all the file's new code."""
    rows: list[list[ast.stmt]] = []  # statements that share a line
    for statement in block:
        if rows and not text.opens_line(text.span(statement)[0]):
            rows[-1].append(statement)
        else:
            rows.append([statement])
    first = text.span(block[0])[0]
    start = text.line_around(first)[0]
    if not text.opens_line(first):
        start = text.skeleton.rindex(":", 0, first) + 1
    while start and text.opens_line(first) and not _line_before(text, start).strip("# \t\f\r\n"):
        start = text.line_around(start - 1)[0]
    writer = partial(_Block, rows=rows, start=start, outer=indent, around=around, moved=moved)
    return Splice(start, _end_of(text, block[-1]), lambda inside: writer(inside).written())


def _line_before(text: Text, start: int) -> str:
    return text.skeleton[text.line_around(start - 1)[0] : start]


def _end_of(text: Text, statement: ast.stmt) -> int:
    """Past its last line, and past the comments below that which are indented as its body is."""
    start, end = text.span(statement)
    end = below = text.line_around(end)[1]
    while _is_compound(statement) and below < len(text.text):
        line = text.skeleton[below : (below := text.line_around(below)[1])]
        if line.strip("# \t\f\r\n") or (line.strip() and len(indent_of(line)) <= len(text.indent_at(start))):
            break
        end = below if line.strip() else end
    return end


def _is_compound(statement: ast.stmt) -> bool:
    return hasattr(statement, "body") or isinstance(statement, ast.Match)


@dataclass
class _Block:
    inside: Inside
    rows: list[list[ast.stmt]]
    start: int
    outer: str | None
    around: Mapping[ast.stmt, Around]
    moved: str

    def __post_init__(self) -> None:
        self.text = self.inside.text
        first = self.text.span(self.rows[0][0])[0]
        self.is_inline = not self.text.opens_line(first)
        self.indent = (self.outer or "") + self.text.unit if self.is_inline else self.text.indent_at(first)

    def written(self) -> str:
        text, pieces, end = self.text, list[str](), self.start
        carried: list[Span] = []  # the lines above statements that are gone
        gone: list[Span] | None = None  # the comment right above the first of those
        for row in self.rows:
            start = text.line_around(text.span(row[0])[0])[0]
            above, end = [] if self.is_inline else text.lines_in(end, start), _end_of(text, row[-1])
            is_heading = self.outer is None and row is self.rows[0]  # such as a licence
            before, lines = self._row(row, start, end)
            if gone is not None:
                carried, above = self._joined(carried, gone, above, is_first=not pieces)
            above = [*carried, *above]
            comment = [] if is_heading else self._comment_in(above)
            if not (before or lines):
                carried, gone = above, comment
                continue
            carried, gone = [], None
            own = self.around.get(row[0])
            if own is None or own.is_edited or own.instead is not None or len(row) > 1:
                comment = []
            gap = above[: len(above) - len(comment)]
            pieces += [*self._kept(gap), *before, *self._kept(comment), *lines]
        if gone is not None:
            carried, _ = self._joined(carried, gone, None, is_first=not pieces)
            while carried and self._is_blank(carried[-1]):
                carried.pop()
            is_empty = not pieces and self.outer is not None
            pieces += [*self._kept(carried), *self._new(self.inside.added, self.rows[0][0], ["pass"] * is_empty)]
        return self.inside.added(self.start, text.newline) * self.is_inline + "".join(pieces)

    def _joined(
        self, carried: list[Span], gone: list[Span], above: list[Span] | None, is_first: bool
    ) -> tuple[list[Span], list[Span]]:
        """A comment goes with its statement, unless the paragraph that it heads goes on. Two gaps become one."""
        if above is None or above:
            carried = [each for each in carried if each not in gone or not describes_code(self._line(each))]
        above = above or []
        if above and self._is_blank(above[0]):
            is_bare = all(map(self._is_blank, carried))
            if is_first and is_bare:
                return carried, above[next((n for n, x in enumerate(above) if not self._is_blank(x)), len(above)) :]
            if is_bare and len(carried) > sum(map(self._is_blank, above)):
                return carried, [each for each in above if not self._is_blank(each)]
            while carried and self._is_blank(carried[-1]):
                carried = carried[:-1]
        return carried, above

    def _comment_in(self, above: list[Span]) -> list[Span]:
        blanks = [place for place, line in enumerate(above) if self._is_blank(line)]
        return above[blanks[-1] + 1 if blanks else 0 :]

    def _line(self, line: Span) -> str:
        return self.text.text[line[0] : line[1]]

    def _is_blank(self, line: Span) -> bool:
        return not self._line(line).strip()

    def _kept(self, lines: list[Span]) -> list[str]:
        return [self.inside.kept(*line) for line in lines]

    def _row(self, row: list[ast.stmt], start: int, end: int) -> tuple[list[str], list[str]]:
        """The lines that are added before it, and all its others."""
        inside, changes = self.inside, [self.around.get(each) or Around() for each in row]
        stays_whole = not self.is_inline and not any(
            each.instead is not None
            or (each.before and each is not changes[0])
            or (each.after and each is not changes[-1])
            for each in changes
        )
        before = self._new(inside.added, row[0], changes[0].before)
        if stays_whole:
            comments = self._new(inside.added, row[0], [text for each in changes for text in each.comments])
            return before, [*comments, inside.kept(start, end), *self._new(inside.added, row[-1], changes[-1].after)]
        lines = []
        for statement, change in zip(row, changes, strict=True):
            lines += self._new(inside.added, statement, change.before) if statement is not row[0] else []
            lines += self._statement(statement, change, end if statement is row[-1] else None)
            lines += self._new(inside.added, statement, change.after)
        return before, lines

    def _statement(self, statement: ast.stmt, change: Around, line_end: int | None) -> list[str]:
        inside, text, (start, end) = self.inside, self.text, self.text.span(statement)
        last = text.comments_in(end, line_end or end)
        trailing = f"  {last[0]}" if last and not _is_compound(statement) else ""
        if change.instead is None:
            kept = inside.added(start, self.indent) + inside.kept(start, end) + trailing + text.newline
            return [*self._new(inside.added, statement, change.comments), kept]
        if not change.instead:
            return []
        lost = [
            each for each in text.comments_in(start, end if trailing else line_end or end) if each not in self.moved
        ]
        code = [*change.instead[:-1], change.instead[-1] + trailing * (trailing.strip() not in change.instead[-1])]
        return [*self._new(inside.added, statement, lost), *self._new(inside.replacing, statement, code)]

    def _new(self, mark: Callable[[int, str], str], statement: ast.stmt, pieces: Sequence[str]) -> list[str]:
        text, lines = self.text, []
        for code in pieces:
            body = code.lstrip("\n")
            blank = text.newline * (len(code) - len(body))
            lines.append(
                mark(text.span(statement)[0], f"{blank}{self.indent}{text.fitted(body, self.indent)}{text.newline}")
            )
        return lines
