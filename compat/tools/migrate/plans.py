"""What a migration is asked to do, and what it would do."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from compat.releases import Release
from compat.tools.analysis import Source
from compat.tools.analysis.runs import Run
from compat.tools.analysis.sources import Problem
from compat.tools.editing.job import DIFFERENCE, NOTE, SEEN, Todo


@dataclass(frozen=True)
class Request:
    release: Release
    codes: Collection[str]
    force_switch: bool = False
    is_guess: bool = False  # nothing names the release
    is_idiomatic: bool = False
    run: Run | None = None  # of the old code


@dataclass
class Plan:
    problems: list[Problem]
    is_switched: bool  # the result imports Lightning 2
    changes: dict[Source, Source] = field(default_factory=dict)  # from each file as it is, to what it becomes
    created: list[Source] = field(default_factory=list)
    helpers: set[str] = field(default_factory=set)  # the names of the functions and classes that were added
    left: list[Todo] = field(default_factory=list)
    remarks: list[Todo] = field(default_factory=list)  # with their lines in the new files

    @property
    def notes(self) -> list[str]:
        return self._messages(NOTE)

    @property
    def differences(self) -> list[str]:
        """What `is_idiomatic` has left out."""
        return self._messages(DIFFERENCE)

    @property
    def observations(self) -> list[str]:
        """What the rewrites took from the run."""
        return self._messages(SEEN)

    def _messages(self, kind: str) -> list[str]:
        return [each.message for each in self.remarks if each.code == kind]
