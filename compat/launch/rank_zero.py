"""The rank that `rank_zero_only` starts with. Releases read it from other variables than Lightning 2 does."""

from __future__ import annotations

import os
from functools import partial
from types import ModuleType

from compat.drift.patching import Changes
from compat.releases import Release


def rank_in_variables(release: Release) -> int:
    values = (os.environ.get(name, "").strip() for name in release.rank_variables)
    return next((int(value) for value in values if value.removeprefix("-").isdigit()), 0)


def set_on_import(changes: Changes, release: Release) -> None:
    """Set the rank from the environment as the old package is imported, since Lightning 2 may be loaded later."""

    def set_rank(rank: int, home: ModuleType) -> None:
        changes.on_undo(partial(setattr, home.rank_zero_only, "rank", home.rank_zero_only.rank))
        home.rank_zero_only.rank = rank

    def read_rank(_: ModuleType) -> None:
        changes.when_imported(["lightning.fabric.utilities.rank_zero"], partial(set_rank, rank_in_variables(release)))

    changes.when_imported(["pytorch_lightning"], read_rank)
