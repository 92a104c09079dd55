"""Comparing the release of a run with the others that it might have been."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial

from compat.detection.aspects import circumstances, hooks, monitors, optimization, randomness
from compat.detection.aspects.aspect import EVERYTHING, Aspect, always
from compat.detection.aspects.facts import Facts
from compat.detection.aspects.relevance import values
from compat.releases import Release
from compat.releases.timeline import timelines
from compat.releases.versions import find_release

# What users most need to hear of comes first.
ASPECTS = (*optimization.ASPECTS, *monitors.ASPECTS, *circumstances.ASPECTS, *hooks.ASPECTS, *randomness.ASPECTS)


def differences(facts: Facts, versions: Iterable[str]) -> dict[str, list[str]]:
    """For each thing in which some of `versions` may have trained differently, those that may."""
    others = {version: find_release(version) for version in versions}
    own = facts.release
    found: dict[str, dict[str, None]] = {}
    for aspect in (*ASPECTS, *(Aspect(f"the behaviour `{name}`", always, name) for name in unplaced())):
        if aspect.when(facts):
            view = aspect.view or partial(_plain_view, behaviours_in(aspect.behaviours))
            seen = view(own, facts)
            differing = found.setdefault(aspect.sentence, {})
            differing.update({version: None for version, habits in others.items() if view(habits, facts) != seen})
    return {sentence: list(differing) for sentence, differing in found.items() if differing}


def _plain_view(names: tuple[str, ...], habits: Release, facts: Facts) -> object:
    return values(habits, facts, names)


@cache
def behaviours_in(text: str) -> tuple[str, ...]:
    if EVERYTHING in text:
        return _weighed(Release)
    named = {word for aspect in ASPECTS for word in aspect.behaviours.split()}
    rests = {topic.__name__: [name for name in _weighed(topic) if name not in named] for topic in Release.__bases__}
    return tuple(name for word in text.split() for name in rests.get(word, [word]))


@cache
def unplaced() -> tuple[str, ...]:
    """The behaviours of which nothing says when they matter."""
    texts = (aspect.behaviours.replace(EVERYTHING, "") for aspect in ASPECTS)
    placed = {name for text in texts for name in behaviours_in(text)}
    return tuple(name for name in behaviours_in(EVERYTHING) if name not in placed)


def _weighed(topic: type) -> tuple[str, ...]:
    return tuple(name for name, timeline in timelines(topic).items() if not timeline.harmless)
