"""One respect in which releases may train a fit differently."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from compat.detection.aspects.facts import Facts
from compat.releases import Release
from compat.releases.timeline import timelines


@dataclass(frozen=True)
class Aspect:
    """Two releases differ in it if it `applies` to the fit, and they differ in one of its behaviours."""

    sentence: str  # It completes "... may differ in".
    applies: Callable[[Facts], object]
    behaviours: str  # Their names, with spaces between.
    # What the behaviours come to in one fit. If there is one, it is compared in their place.
    effect: Callable[[Release, Facts], object] | None = None


def always(fit: Facts) -> bool:
    return True


def all_of(*topics: type, but: str = "") -> str:
    """The names of the topics' behaviours that are not harmless. That takes in each one that is added later."""
    declared = (each for topic in topics for each in timelines(topic).items())
    return " ".join(name for name, timeline in declared if not timeline.harmless and name not in but.split())
