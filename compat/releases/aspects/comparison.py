"""Comparing the release of a run with the others that it might have been."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial

from compat.releases.aspects import circumstances, hooks, monitors, optimization, randomness
from compat.releases.aspects.aspect import EVERYTHING, Aspect, always
from compat.releases.aspects.facts import Facts
from compat.releases.aspects.habits import Habits, groups_of, habits_of
from compat.releases.aspects.harmless import HARMLESS
from compat.releases.aspects.relevance import values
from compat.releases.lookup import find_release
from compat.releases.table import PUBLISHED

# What users most need to hear of comes first.
ASPECTS = (*optimization.ASPECTS, *monitors.ASPECTS, *circumstances.ASPECTS, *hooks.ASPECTS, *randomness.ASPECTS)


def differences(facts: Facts, versions: Iterable[str]) -> dict[str, list[str]]:
    """For each thing in which some of `versions` may have trained differently, those that may."""
    others = {version: habits_of(find_release(version)) for version in versions}
    own = habits_of(facts.release)
    found: dict[str, dict[str, None]] = {}
    for aspect in (*ASPECTS, *(Aspect(f"the behaviour `{name}`", always, name) for name in unplaced())):
        if aspect.when(facts):
            view = aspect.view or partial(_plain_view, behaviours_in(aspect.behaviours))
            seen = view(own, facts)
            differing = found.setdefault(aspect.sentence, {})
            differing.update({version: None for version, habits in others.items() if view(habits, facts) != seen})
    return {sentence: list(differing) for sentence, differing in found.items() if differing}


def _plain_view(names: tuple[str, ...], habits: Habits, facts: Facts) -> object:
    return values(habits, facts, names)


@cache
def behaviours_in(text: str) -> tuple[str, ...]:
    groups = _groups()
    if EVERYTHING in text:
        return tuple(name for group in groups.values() for name in group if name not in behaviours_in(HARMLESS))
    named = {word for each in (HARMLESS, *(aspect.behaviours for aspect in ASPECTS)) for word in each.split()}
    rests = {group: [name for name in names if name not in named] for group, names in groups.items()}
    return tuple(name for word in text.split() for name in rests.get(word, [word]))


@cache
def unplaced() -> tuple[str, ...]:
    """The behaviours of which nothing says when they matter."""
    texts = (aspect.behaviours.replace(EVERYTHING, "") for aspect in ASPECTS)
    placed = {name for text in texts for name in behaviours_in(text)}
    return tuple(name for name in behaviours_in(EVERYTHING) if name not in placed)


def _groups() -> dict[str, tuple[str, ...]]:
    return groups_of(find_release(PUBLISHED[0]))
