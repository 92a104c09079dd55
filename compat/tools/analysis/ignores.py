"""`# compat: ignore[CODE]` comments."""

from __future__ import annotations

import io
import re
import tokenize
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from compat.diagnostics import RULES
from compat.tools.analysis.sources import Source
from compat.tools.settings import codes_named

_COMMENT = re.compile(r"#\s*compat\s*:\s*ignore(?P<file>-file)?(?![\w-])\s*(?:\[(?P<codes>[^\]]*)\]|(?P<unclosed>\[))?")
_BETWEEN_STATEMENTS = (tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


class Ignores:
    """A comment covers its line. On a statement's first or last line, or alone above one, it covers the statement."""

    def __init__(self, source: Source) -> None:
        self._everywhere: set[str] = set()
        self._by_line: dict[tuple[int | None, int], set[str]] = defaultdict(set)
        if not _COMMENT.search(source.text):
            return
        if source.is_yaml:
            for number, line in enumerate(source.lines, 1):
                self._add(None, line, range(number, number + 1 + line.lstrip().startswith("#")))
            return
        parts: list[tuple[int | None, str]] = [(cell.number, cell.python) for cell in source.cells]
        for cell, text in parts if source.is_notebook else [(None, source.text)]:
            for comment, lines in _comments(text):
                self._add(cell, comment, lines)

    def covers(self, code: str, cell: int | None, line: int) -> bool:
        return code in self._everywhere or code in self._by_line.get((cell, line), ())

    def _add(self, cell: int | None, comment: str, lines: range) -> None:
        for found in _COMMENT.finditer(comment):
            words = re.findall(r"[\w-]+", found["codes"] or "")
            is_bare = found["codes"] is None and not found["unclosed"]
            codes = set(RULES) if is_bare else {code for word in words for code in codes_named(word)}
            for target in [self._everywhere] if found["file"] else (self._by_line[cell, line] for line in lines):
                target.update(codes)


def _comments(text: str) -> Iterator[tuple[str, range]]:
    """Each with the lines that it covers."""
    first, comments = 0, []
    with suppress(tokenize.TokenError, SyntaxError):  # a cell that does not parse is reported elsewhere
        for token in tokenize.generate_tokens(io.StringIO(text, newline=None).readline):
            line = token.start[0]
            if token.type == tokenize.COMMENT:
                comments.append((token.string, line, token.line.lstrip().startswith("#")))
            elif token.type in (tokenize.NEWLINE, tokenize.ENDMARKER):
                for comment, at, is_alone in comments:
                    covers_all = first and (at <= first or at == line)
                    yield comment, range(first, line + 1) if covers_all else range(at, at + 1 + is_alone)
                first, comments = 0, []
            elif not first and token.type not in _BETWEEN_STATEMENTS:
                first = line
