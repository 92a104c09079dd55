"""The finders, fixers and remedies that the files of `constructs` declare."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum, auto
from functools import cache

from compat.diagnostics import Rule
from compat.tools.analysis import Project, RawFinding
from compat.tools.editing.job import Job

Finder = Callable[[Project], Iterable[RawFinding]]
Fixer = Callable[[Job], None]


class Phase(IntEnum):
    """When a fixer runs. Each sees the project as the one before left it."""

    GUARD = auto()  # a TODO from here holds every rewrite
    PREPARE = auto()  # after any of these, the code still runs on its old release
    # The rest make up the switch to Lightning 2, and take effect together or not at all.
    SPELL_OUT = auto()  # arguments that came from a parser or a dict move into their calls
    REVIEW = auto()  # hooks still have their old names and parameters
    HOOKS = auto()  # they get their new ones
    LOOP = auto()  # the module takes on what the old loop did for it, while optimization is still automatic
    MAIN = auto()  # whatever has no other need. The Trainer still has its old arguments
    TRAINER = auto()
    IMPORTS = auto()
    TIDY = auto()  # what the rewrites have made needless goes


FINDERS: list[Finder] = []
RELEASE_FINDERS: list[Finder] = []
# What takes the place of each old name, as the rule's table in the guide has it. A key may hold several names.
REMEDIES: dict[Rule, dict[str, str]] = defaultdict(dict)
_FIXERS: dict[Fixer, tuple[Phase, Sequence[Fixer]]] = {}


def finder(find: Finder) -> Finder:
    FINDERS.append(find)
    return find


def release_finder(find: Finder) -> Finder:
    """For code that is right for Lightning 2 too. It runs only if `project.release` is known, and until the switch."""
    RELEASE_FINDERS.append(find)
    return find


def fixer(phase: Phase = Phase.MAIN, *, after: Sequence[Fixer] = ()) -> Callable[[Fixer], Fixer]:
    """Within a phase, fixers run in the order of their files' names, unless `after` says otherwise."""

    def register(rewrite: Fixer) -> Fixer:
        if any(_FIXERS[each][0] != phase for each in after):
            raise ValueError(f"`after` of {rewrite.__module__} names a fixer of another phase")
        _FIXERS[rewrite] = phase, after
        return rewrite

    return register


def fixers_in(*phases: Phase) -> list[Fixer]:
    def with_earlier(fixers: Iterable[Fixer]) -> list[Fixer]:
        return [each for last in fixers for each in (*with_earlier(_FIXERS[last][1]), last)]

    chosen = (each for each, (phase, _) in _FIXERS.items() if phase in phases)
    return list(dict.fromkeys(with_earlier(sorted(chosen, key=lambda each: (_FIXERS[each][0], each.__module__)))))


def names_in(*tables: Iterable[str]) -> frozenset[str]:
    """The old names that some tables of remedies have."""
    return frozenset(name for table in tables for key in table for name in key.split())


@cache
def remedy_for(rule: Rule, name: str) -> str:
    """Empty if the rule's table lacks that name."""
    return next((remedy for key, remedy in REMEDIES[rule].items() if name in key.split()), "")


def as_code(successors: Mapping[str, str]) -> dict[str, str]:
    """The remedies for names that merely have a new spelling."""
    return {old: f"`{new}`" for old, new in successors.items()}
