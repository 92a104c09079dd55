"""The mappings of a YAML file, with the place of each key. Nothing is constructed, and no alias is expanded."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from compat.io.parsing import Unreadable

if TYPE_CHECKING:
    from compat.tools.analysis.sources import Source

MAX_DEPTH = 100


class Item(NamedTuple):
    source: Source
    key: str
    value: str | None  # None unless it is a scalar
    lineno: int
    column: int  # from 0, in characters
    value_start: tuple[int, int]  # its line and column, counted likewise


@dataclass
class Section:
    """A mapping. `keys` leads to it from the top of its document."""

    keys: tuple[str, ...]
    items: list[Item] = field(default_factory=list)


@dataclass
class _Open:
    keys: tuple[str, ...]
    section: Section | None  # None for a list
    key: Any = None  # the event of the key whose value comes next


def sections_of(source: Source) -> list[Section]:
    import yaml

    sections: list[Section] = []
    nest = [_Open((), None)]
    try:
        for event in yaml.parse(source.text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.CollectionEndEvent):
                nest.pop()
            elif isinstance(event, yaml.NodeEvent):
                keys = _take(event, nest[-1], source)
                if isinstance(event, yaml.MappingStartEvent):
                    sections.append(Section(keys))
                    nest.append(_Open(keys, sections[-1]))
                elif isinstance(event, yaml.SequenceStartEvent):
                    nest.append(_Open(keys, None))
                if len(nest) > MAX_DEPTH:
                    raise Unreadable(f"it is nested more deeply than the limit of {MAX_DEPTH} levels")
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}" if mark else "it"
        raise Unreadable(f"{where} is not valid YAML: {getattr(error, 'problem', None) or 'bad character'}") from None
    return sections


def _take(event: Any, holder: _Open, source: Source) -> tuple[str, ...]:
    """Note a key or a value in its mapping. Returns the keys that lead to it."""
    if holder.section is None:
        return holder.keys
    if holder.key is None:
        holder.key = event
        return holder.keys
    name, mark, holder.key = getattr(holder.key, "value", ""), holder.key.start_mark, None
    start = event.start_mark.line + 1, event.start_mark.column
    holder.section.items.append(Item(source, name, getattr(event, "value", None), mark.line + 1, mark.column, start))
    return (*holder.keys, name)
