"""One respect in which releases may train a run differently."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from compat.detection.aspects.facts import Facts
from compat.releases import Release

EVERYTHING = "*"


@dataclass(frozen=True)
class Aspect:
    """Two releases differ in it if `when` holds for the run, and they differ in one of its behaviours.

    Where there is a `view`, that is compared instead: what the behaviours come to in this run.
    """

    sentence: str  # It completes "... would differ in".
    when: Callable[[Facts], object]
    # Their names. A class's name stands for those of its behaviours that no aspect names, so it takes in new ones.
    # EVERYTHING adds all that are not harmless, without giving them a place.
    behaviours: str
    view: Callable[[Release, Facts], object] | None = None


def always(facts: Facts) -> bool:
    return True
