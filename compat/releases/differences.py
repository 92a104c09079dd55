"""What differs between two releases, in the sentences with which the behaviours are declared."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, is_dataclass
from difflib import SequenceMatcher
from functools import cache
from typing import Any, NamedTuple, TypeGuard

from compat.releases.behaviour.hooks import HOOK_PARAMETERS, Hooks
from compat.releases.behaviour.stages import STAGE_DESCRIPTIONS, Stages
from compat.releases.release import Release
from compat.releases.signatures import Signature
from compat.releases.timeline import opening, position, timelines

_LISTED_VALUE = re.compile(r'(".*?"|\(.*?\)|\w+): (.*)')


class Sentences(NamedTuple):
    """A behaviour's `#:` comment. One that lists its values has a sentence for each, and no `general` one."""

    general: str
    by_value: Mapping[object, str]


class Difference(NamedTuple):
    topic: str
    name: str
    is_harmless: bool
    sentence: str
    details: list[str]


def differences(first: Release, second: Release) -> list[Difference]:
    found = []
    for topic in Release.__bases__:
        for name, timeline in timelines(topic).items():
            if getattr(first, name) != getattr(second, name):
                sentence, *details = _lines(topic, name, first, second)
                found.append(Difference(title_of(topic), name, timeline.harmless, sentence, details))
    return found


def title_of(topic: type) -> str:
    return _source(topic).split('"""')[1].removesuffix(".")


@cache
def sentences_of(topic: type) -> dict[str, Sentences]:
    """The `#:` comment above each field of the topic."""
    found = re.findall(r"(?m)((?:^    #:.*\n)*)^    (\w+):", _source(topic))
    return {name: _parsed(comment) for comment, name in found}


@cache
def _source(topic: type) -> str:
    return inspect.getsource(topic)


def _parsed(comment: str) -> Sentences:
    start, *items = (" ".join(part.replace("#:", "").split()) for part in comment.split("#: - "))
    by_value = {}
    for item in items:
        if not (match := _LISTED_VALUE.fullmatch(item)):
            raise ValueError(f"A listed value must be a literal, a colon and the rest of a sentence, but got: {item}")
        by_value[ast.literal_eval(match[1])] = f"{start.removesuffix(':')} {match[2]}".lstrip()
    return Sentences("" if items else start, by_value)


def _lines(topic: type, name: str, first: Release, second: Release) -> Iterator[str]:
    sentences, one, other = sentences_of(topic)[name], getattr(first, name), getattr(second, name)
    if sentences.by_value:
        yield f"In {first.version}: {sentences.by_value[one]}"
        yield f"In {second.version}: {sentences.by_value[other]}"
    elif isinstance(one, bool) and isinstance(other, bool):
        yield f"Only in {(first if one else second).version}: {sentences.general}"
    else:
        yield sentences.general
        pair = _Pair(first.version, second.version, _stage if topic is Stages else _name)
        if topic is Hooks:
            yield from pair.of_hooks(one, other, of_callback=name == "callback_hooks")
        else:
            yield from pair.details(one, other)
        if isinstance(headline := timelines(topic)[name].headline, Mapping):
            older, newer = sorted((position(first.version), position(second.version)))
            yield from (f"New in {each}: {headline[each]}" for each in headline if older < opening(each) <= newer)


@dataclass(frozen=True)
class _Pair:
    """Says how a value differs between the versions `first` and `second`. `word` describes a name in that value."""

    first: str
    second: str
    word: Callable[[str], str]

    def details(self, one: Any, other: Any) -> Iterator[str]:
        if isinstance(one, Signature) and isinstance(other, Signature):
            yield from self.details(one.names, other.names)
            for name, default in one.defaults.items():
                if default != other.defaults.get(name, default):
                    yield f"`{name}` defaults to {self._each(_shown(default), _shown(other.defaults[name]))}"
        elif isinstance(one, Mapping) and isinstance(other, Mapping):
            yield from self._in_one_only(one, other)
            for key in (key for key in one if key in other and one[key] != other[key]):
                yield from (f"{key}: {line}" for line in self.details(one[key], other[key]))
        elif is_dataclass(one) and is_dataclass(other):
            yield from self.details(vars(one), vars(other))
        elif _holds_names(one) and _holds_names(other):
            yield from self._of_names(one, other)
        else:
            yield self._each(_shown(one), _shown(other))

    def of_hooks(self, one: Mapping[str, Any], other: Mapping[str, Any], *, of_callback: bool) -> Iterator[str]:
        yield from self._in_one_only(one, other)
        for hook in (hook for hook in one if hook in other and one[hook] != other[hook]):
            usual = ("trainer", "pl_module") * of_callback + HOOK_PARAMETERS.get(hook, ())
            given = (f"({', '.join(usual if each[hook] is None else each[hook])})" for each in (one, other))
            yield f"`{hook}` is given {self._each(*given)}"

    def _of_names(self, one: Collection[str], other: Collection[str]) -> Iterator[str]:
        if len({*one}) < len(one) or len({*other}) < len(other):
            yield self._each(_shown(one), _shown(other))
            return
        yield from self._in_one_only(one, other)
        if isinstance(one, tuple):
            orders = [each for each in one if each in other], [each for each in other if each in one]
            blocks = SequenceMatcher(None, *orders).get_matching_blocks()
            stay = {each for block in blocks for each in orders[0][block.a : block.a + block.size]}
            for moved in (each for each in orders[0] if each not in stay):
                places = (self._place(moved, order) for order in orders)
                yield f"Moved: {self.word(moved)} comes {self._each(*places)}"

    def _place(self, name: str, order: list[str]) -> str:
        index = order.index(name)
        return f"after {self.word(order[index - 1])}" if index else f"before {self.word(order[1])}"

    def _in_one_only(self, one: Collection[str], other: Collection[str]) -> Iterator[str]:
        for some, rest, version in (one, other, self.first), (other, one, self.second):
            if names := [each for each in (sorted(some) if isinstance(some, frozenset) else some) if each not in rest]:
                yield f"Only in {version}: {', '.join(map(self.word, names))}"

    def _each(self, one: str, other: str) -> str:
        return f"{one} in {self.first}, and {other} in {self.second}"


def _holds_names(value: object) -> TypeGuard[Collection[str]]:
    return isinstance(value, tuple | frozenset) and all(isinstance(each, str) for each in value)


def _name(name: str) -> str:
    return f"`{name}`" if name else '""'


def _stage(stage: str) -> str:
    """In the name of an evaluation's hook, `{}` stands for "validation", "test" or "predict"."""
    return STAGE_DESCRIPTIONS.get(stage) or _name(stage.format("*"))


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    if isinstance(value, str):
        return '"' + value.replace("\n", "\\n") + '"'
    return value.__name__ if isinstance(value, type) else repr(value)
