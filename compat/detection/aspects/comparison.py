"""Comparing the release of a fit with the others that it might have been."""

from __future__ import annotations

from collections.abc import Iterable

from compat.detection.aspects import circumstances, hooks, monitors, optimization, randomness
from compat.detection.aspects.aspect import Aspect, all_of, always
from compat.detection.aspects.facts import Facts
from compat.detection.aspects.relevance import values
from compat.releases import Release, find_release

# What users most need to hear of comes first.
ASPECTS = (*optimization.ASPECTS, *monitors.ASPECTS, *circumstances.ASPECTS, *hooks.ASPECTS, *randomness.ASPECTS)


def differences(fit: Facts, versions: Iterable[str]) -> dict[str, list[str]]:
    """For each thing in which some of `versions` may have trained differently, those that may."""
    others = {version: find_release(version) for version in versions}
    found: dict[str, dict[str, None]] = {}
    for aspect in (*ASPECTS, *(Aspect(f"the behaviour `{name}`", always, name) for name in unplaced())):
        if aspect.applies(fit):
            own = _effect(aspect, fit.release, fit)
            differing = [version for version, other in others.items() if _effect(aspect, other, fit) != own]
            found.setdefault(aspect.sentence, {}).update(dict.fromkeys(differing))
    return {sentence: list(differing) for sentence, differing in found.items() if differing}


def _effect(aspect: Aspect, release: Release, fit: Facts) -> object:
    return aspect.effect(release, fit) if aspect.effect else values(release, fit, aspect.behaviours)


def unplaced() -> list[str]:
    """The behaviours that no aspect covers."""
    covered = {name for aspect in ASPECTS for name in aspect.behaviours.split()}
    return [name for name in all_of(Release).split() if name not in covered]
