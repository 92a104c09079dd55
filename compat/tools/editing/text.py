"""Python as text: where nodes, brackets and comments are, and how code is indented."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from functools import cached_property
from itertools import pairwise

from compat.tools.analysis.sources import LINE_END

_IN_QUOTES = r"{q}{q}{q}[^{q}\\]*(?:(?:\\.|{q}(?!{q}{q}))[^{q}\\]*)*{q}{q}{q}|{q}(?:[^{q}\\\r\n]|\\\r\n|\\.)*{q}"
_STRING_OR_COMMENT = re.compile("|".join([r"#[^\r\n]*", *(_IN_QUOTES.format(q=q) for q in "\"'")]), re.DOTALL)
_INDENT = re.compile(r"[ \t\f]*")
_FIRST_BLOCK = re.compile(r"^\w[^\r\n]*:[ \t#]*(?:[\r\n][ \t#]*)*?[\r\n]([ \t]+)[^\s#]", re.MULTILINE)
_BRACKET = re.compile(r"[][(){}]")

Span = tuple[int, int]


class Text:
    """A file or a cell, with a line end after its last line. Its first line has the number `first_line` in the tree."""

    def __init__(self, text: str, first_line: int = 1) -> None:
        self.newline = next((each[0] for each in LINE_END.finditer(text)), "\n")
        self.is_open_ended = not text.endswith(("\r", "\n"))
        self.text = text + self.newline * self.is_open_ended
        self.first_line = first_line
        self._starts = [0, *(each.end() for each in LINE_END.finditer(self.text))]

    @cached_property
    def skeleton(self) -> str:
        return skeleton_of(self.text)

    @cached_property
    def unit(self) -> str:
        """What a block is indented by."""
        found = _FIRST_BLOCK.search(self.skeleton)
        return found[1] if found else "    "

    def span(self, node: ast.expr | ast.stmt | ast.keyword) -> Span:
        start = self._offset(node.lineno, node.col_offset)
        if decorators := getattr(node, "decorator_list", None):
            start = self.skeleton.rindex("@", 0, self.span(decorators[0])[0])
        return start, self._offset(node.end_lineno or 0, node.end_col_offset or 0)

    def _offset(self, line: int, byte: int) -> int:
        start = self._starts[line - self.first_line]
        head = self.text[start : start + byte]
        return start + (byte if head.isascii() else len(head.encode()[:byte].decode(errors="ignore")))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1 + self.first_line

    def line_around(self, offset: int) -> Span:
        """With its line end."""
        place = bisect_right(self._starts, offset)
        return self._starts[place - 1], self._starts[place]

    def lines_in(self, start: int, end: int) -> list[Span]:
        """The whole lines between two starts of a line."""
        starts = self._starts[bisect_right(self._starts, start) - 1 : bisect_right(self._starts, end)]
        return list(pairwise(starts))

    def indent_at(self, offset: int) -> str:
        return indent_of(self.text[self.line_around(offset)[0] : offset])

    def opens_line(self, offset: int) -> bool:
        return not self.text[self.line_around(offset)[0] : offset].strip()

    def comments_in(self, start: int, end: int) -> list[str]:
        found = re.finditer("#+", self.skeleton[start:end])
        return [self.text[start + each.start() : start + each.end()] for each in found]

    def closing(self, opening: int) -> int:
        """Where the bracket that opens there is closed."""
        depth = 0
        for each in _BRACKET.finditer(self.skeleton, opening):
            depth += 1 if each[0] in "([{" else -1
            if not depth:
                return each.start()
        return len(self.text)

    def code(self, start: int, end: int) -> str:
        """As new code is given: with plain line ends, and without the indentation of its first line."""
        code, indent = LINE_END.sub("\n", self.text[start:end]), self.indent_at(start)
        first, *others = lines_of(code)
        return "\n".join([first, *(line.removeprefix(indent) for line in others)])

    def fitted(self, code: str, indent: str) -> str:
        """New code in this file's style. Its first line is left for the caller to indent."""
        first, *others = _with_unit(code, self.unit) if "\n" in code else [code]
        return "\n".join([first, *(indent + line if line.strip() else "" for line in others)]).replace(
            "\n", self.newline
        )


def skeleton_of(code: str) -> str:
    """As long as `code`, with each character of a string as `"`, and each of a comment as `#`."""
    return _STRING_OR_COMMENT.sub(lambda found: ("#" if found[0][0] == "#" else '"') * len(found[0]), code)


def indent_of(line: str) -> str:
    found = _INDENT.match(line)
    return found[0] if found else ""


def lines_of(code: str) -> list[str]:
    """A line end inside a string ends no line here, since indenting after it would change the string."""
    if "\n" not in code:
        return [code]
    lines, start = [], 0
    for each in skeleton_of(code).split("\n"):
        lines.append(code[start : start + len(each)])
        start += len(each) + 1
    return lines


def _with_unit(code: str, unit: str) -> list[str]:
    """Its lines, with each level of its blocks indented by `unit`."""
    lines, found = lines_of(code), _FIRST_BLOCK.search(skeleton_of(code))
    if found is None or found[1] == unit:
        return lines
    depth, old, new = 0, "", ""
    for place, line in enumerate(lines):
        if not depth:
            old = indent_of(line)
            new = unit * (len(old) // len(found[1]))
        lines[place] = new + line.removeprefix(old)
        depth += sum(1 if each in "([{" else -1 for each in _BRACKET.findall(skeleton_of(line)))
    return lines
