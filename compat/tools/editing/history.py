"""Which line of one version of a file is which line of another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from weakref import WeakKeyDictionary

from compat.tools.analysis import Source

_STEPS: WeakKeyDictionary[Source, _Step] = WeakKeyDictionary()


class _Step:
    """From `old` to the version that has `lines`. Where nobody says how the lines moved, they are compared."""

    def __init__(self, old: Source, lines: list[str], known: tuple[Sequence[int], Mapping[int, int]] | None) -> None:
        self.old, self._lines, self._known = old, lines, known

    def forward(self, line: int) -> int:
        """A line that is gone counts as the one before it."""
        places = self._tables[1]
        return next((places[each] for each in range(line, 0, -1) if each in places), 1)

    def backward(self, line: int) -> int:
        origins = self._tables[0]
        return origins[min(line, len(origins)) - 1]

    @cached_property
    def _tables(self) -> tuple[Sequence[int], Mapping[int, int]]:
        if self._known is not None:
            return self._known
        origins, places = list[int](), dict[int, int]()
        for _, start, end, new_start, new_end in SequenceMatcher(None, self.old.lines, self._lines).get_opcodes():
            origins += [min(start + count, max(end - 1, start)) + 1 for count in range(new_end - new_start)]
            places |= {old + 1: new + 1 for old, new in zip(range(start, end), range(new_start, new_end), strict=False)}
        return origins, places


def remember(old: Source, new: Source, known: tuple[Sequence[int], Mapping[int, int]] | None = None) -> None:
    """`known` has the old line for each new one, and the new line for each old one that is still there."""
    _STEPS[new] = _Step(old, new.lines, known)


def line_in(target: Source, source: Source, line: int) -> int:
    """Where that line of `source` is in `target`, an earlier or a later version of the same file."""
    way = _versions(target)
    while source not in way and source in _STEPS:
        line, source = _STEPS[source].backward(line), _STEPS[source].old
    if source not in way:  # they were read separately
        line = line if source.data == way[-1].data else _Step(source, way[-1].lines, None).forward(line)
        source = way[-1]
    for version in reversed(way[: way.index(source)]):
        line = _STEPS[version].forward(line)
    return line


def first_version(source: Source) -> Source:
    return _versions(source)[-1]


def _versions(source: Source) -> list[Source]:
    """The latest first."""
    way = [source]
    while way[-1] in _STEPS:
        way.append(_STEPS[way[-1]].old)
    return way
