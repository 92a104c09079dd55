"""A place where a project names its release."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from compat.detection.constraints import Constraint
from compat.io.paths import shown


@dataclass(frozen=True)
class Pin:
    constraint: Constraint
    path: Path
    position: str = ""
    # It may be stale, or meant for other code, so it counts only where nothing else does and the API agrees.
    is_hint: bool = False
    is_prose: bool = False  # a sentence mentions it, which may be no advice to install it
    role: str = ""  # what a hint is, where its place does not say: it completes "a guess from PLACE, ..."

    @property
    def place(self) -> str:
        return ", ".join(filter(None, (shown(self.path), self.position)))
