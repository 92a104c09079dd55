"""What differs between two releases, in the sentences with which the behaviours are declared."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from difflib import SequenceMatcher
from functools import cache
from typing import Any, NamedTuple

from compat.releases.release import Release
from compat.releases.signatures import Signature
from compat.releases.timeline import Timeline, timelines


class Difference(NamedTuple):
    topic: str
    name: str
    timeline: Timeline[Any]
    sentences: str
    first: Any
    second: Any

    def details(self, first: str, second: str) -> list[str]:
        """How a value that is no truth value differs. The arguments are what to call the two releases."""
        return list(_details(self.first, self.second, first, second))


def differences(first: Release, second: Release) -> list[Difference]:
    return [
        Difference(_title(topic), name, timeline, sentences_of(topic)[name], *values)
        for topic in Release.__bases__
        for name, timeline in timelines(topic).items()
        if (values := (getattr(first, name), getattr(second, name)))[0] != values[1]
    ]


@cache
def sentences_of(topic: type) -> dict[str, str]:
    """The `#:` comment above each of its fields."""
    found = re.findall(r"(?m)((?:^    #:.*\n)*)^    (\w+):", inspect.getsource(topic))
    return {name: " ".join(lines.replace("#:", "").split()) for lines, name in found}


def _title(topic: type) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", topic.__name__).capitalize()


def _details(one: Any, other: Any, first: str, second: str) -> Iterator[str]:
    if isinstance(one, Signature) and isinstance(other, Signature):
        yield from _details(one.names, other.names, first, second)
        shared = [name for name in one.defaults if name in other.defaults]
        of_one, of_other = ({name: each.defaults[name] for name in shared} for each in (one, other))
        yield from _details(of_one, of_other, first, second)
    elif isinstance(one, Mapping) and isinstance(other, Mapping):
        yield from _in_one_only(one, other, first, second)
        for key in (key for key in one if key in other and one[key] != other[key]):
            yield from (f"{key}: {line}" for line in _details(one[key], other[key], first, second))
    elif is_dataclass(one) and is_dataclass(other):
        yield from _details(vars(one), vars(other), first, second)
    elif _holds_names(one) and _holds_names(other):
        yield from _in_one_only(one, other, first, second)
        if isinstance(one, tuple):
            orders = [each for each in one if each in other], [each for each in other if each in one]
            blocks = SequenceMatcher(None, *orders).get_matching_blocks()
            stay = {each for block in blocks for each in orders[0][block.a : block.a + block.size]}
            if moved := [each for each in orders[0] if each not in stay]:
                yield f"In another place: {_listed(moved)}"
    else:
        yield f"{_shown(one)} in {first}, {_shown(other)} in {second}"


def _holds_names(value: object) -> bool:
    return isinstance(value, tuple | frozenset) and all(isinstance(each, str) for each in value)


def _in_one_only(one: Iterable[str], other: Iterable[str], first: str, second: str) -> Iterator[str]:
    for some, rest, release in (one, other, first), (other, one, second):
        if names := [each for each in (sorted(some) if isinstance(some, frozenset) else some) if each not in rest]:
            yield f"Only in {release}: {_listed(names)}"


def _listed(names: Iterable[str]) -> str:
    """A stage of any evaluation has `{}` where the name of that evaluation goes."""
    return ", ".join(name.replace("{}", "*") or '""' for name in names)


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    return value.__name__ if isinstance(value, type) else f'"{value}"' if isinstance(value, str) else repr(value)
