"""What a module or a Trainer of some releases had without being given it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from compat.releases.behaviours import Release
from compat.releases.lookup import Span


@dataclass(frozen=True, kw_only=True)
class Defaults:
    trains_with_adam: bool  # a module without `configure_optimizers`
    hparams_start_as_none: bool
    # A checkpoint callback that was given no folder writes the one that it chose into `trainer.weights_save_path`.
    weights_path_follows_checkpoints: bool


@cache
def defaults_of(release: Release) -> Defaults:
    return Defaults(
        trains_with_adam=release in Span("0.7.0", "0.7.2"),
        hparams_start_as_none=release in Span("0.7.0", "0.8.0"),
        weights_path_follows_checkpoints=release in Span(before="0.9.0"),
    )
