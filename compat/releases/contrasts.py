"""Where code means one thing to a release and another to Lightning 2, beyond what the records say. For `check`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from compat.releases.behaviours import Release
from compat.releases.lookup import Span

_ALL = 99
# From which release on a class takes its arguments in the order that Lightning 2 has, and how many of them.
_POSITIONS = (
    ("ModelCheckpoint", "1.2.0", 8),
    ("ModelCheckpoint", "1.4.0", 13),
    ("EarlyStopping", "1.3.0", _ALL),
    ("MLFlowLogger", "1.4.0", 5),
    ("WandbLogger", "1.8.0", 8),
)


@dataclass(frozen=True, kw_only=True)
class Contrasts:
    # A method that is named like a hook of long ago is the project's own, and no forgotten hook.
    uncalled_hooks_are_plain_methods: bool
    callbacks_load_own_state: bool
    checkpoint_falls_back_to_val_loss: bool
    kept_positions: Mapping[str, int]


def contrasts(release: Release) -> Contrasts:
    return Contrasts(
        uncalled_hooks_are_plain_methods=release in Span("1.1.0"),
        callbacks_load_own_state=release in Span("0.10.0", "1.8.0"),
        checkpoint_falls_back_to_val_loss=release in Span("1.1.0", "1.4.0"),
        kept_positions={name: count for name, since, count in _POSITIONS if release in Span(since)},
    )
