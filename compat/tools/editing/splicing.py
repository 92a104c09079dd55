"""Replacing pieces of a text, where one piece may lie inside another, and knowing afterwards where each line went."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from compat.tools.analysis.sources import LINE_END
from compat.tools.editing.text import Text

# Text under way has these marks, which no Python file can hold. Each gives the old line of what follows it. Kept
# text counts on from there, a replacement stays on that line, and added text only belongs to it.
_KEPT, _REPLACING, _ADDED = "kra"
_MARK = re.compile(r"\0([kra])(\d+)\0")


@dataclass
class Splice:
    """`make` gives the new text. The splices inside this one count only where it asks for the old text."""

    start: int
    end: int
    make: Callable[[Inside], str]
    inner: list[Splice] = field(default_factory=list)


class Inside:
    """What a splice makes its new text from."""

    def __init__(self, text: Text, splices: list[Splice]) -> None:
        self.text, self._splices = text, splices
        self._starts = [each.start for each in splices]

    def kept(self, start: int, end: int) -> str:
        """The old text, with the splices that lie within it."""
        pieces: list[str] = []
        for splice in self._splices[bisect_left(self._starts, start) : bisect_left(self._starts, end)]:
            if splice.end <= end:
                pieces += self._plain(start, splice.start), splice.make(Inside(self.text, splice.inner))
                start = splice.end
        return "".join([*pieces, self._plain(start, end)])

    def replacing(self, offset: int, new: str) -> str:
        return self._marked(_REPLACING, offset, new)

    def added(self, offset: int, new: str) -> str:
        return self._marked(_ADDED, offset, new)

    def _plain(self, start: int, end: int) -> str:
        return self._marked(_KEPT, start, self.text.text[start:end]) if start < end else ""

    def _marked(self, kind: str, offset: int, text: str) -> str:
        return f"\0{kind}{self.text.line_at(offset)}\0{text}"


@dataclass
class Spliced:
    """Lines are numbered as in the old tree, and the new ones from 0."""

    text: str
    origins: list[int]  # for each new line, the old one that it comes from or was added to
    places: dict[int, int]  # for the old lines that are still there, the first new one


def without_marks(text: str) -> str:
    return _MARK.sub("", text)


def spliced(text: Text, splices: Iterable[Splice]) -> Spliced:
    """Of two splices with the same span, the earlier holds the later."""
    holders = [Splice(0, len(text.text), str)]
    for splice in sorted(splices, key=lambda each: (each.start, -each.end)):
        while splice.end > holders[-1].end:
            holders.pop()
        holders[-1].inner.append(splice)
        holders.append(splice)
    pieces = _MARK.split(Inside(text, holders[0].inner).kept(0, len(text.text)))

    new = "".join(pieces[::3])
    result = Spliced(new.removesuffix(text.newline) if text.is_open_ended else new, [text.first_line], {})
    is_blank = True
    for kind, number, piece in zip(pieces[1::3], map(int, pieces[2::3]), pieces[3::3], strict=True):
        for count, line in enumerate(LINE_END.split(piece)):
            old = number + count * (kind == _KEPT)
            if count:
                result.origins.append(old)
                is_blank = True
            if line.strip():
                if is_blank:
                    result.origins[-1], is_blank = old, False
                if kind != _ADDED:
                    result.places.setdefault(old, len(result.origins) - 1)
    del result.origins[len(result.origins) - text.is_open_ended :]
    return result
