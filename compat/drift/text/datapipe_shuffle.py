"""The order in which a shuffling datapipe gives its items."""

from __future__ import annotations

import random
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from compat.diagnostics import warn_difference
from compat.drift.patching import Changes, Function
from compat.releases.libraries.torch import TorchBehaviour


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    def shuffled(self: Any) -> Iterator[Any]:
        if not self._enabled:
            yield from self.datapipe
            return
        # The shards of a loader rest on its seed.
        is_seeded = self._seed is not None or not old_torch.datapipes_have_no_seeds
        if is_seeded:
            self.reset()
        generator = self._rng if is_seeded else random
        waiting: list[Any] = []
        for item in self.datapipe:
            waiting.append(item)
            if len(waiting) > self.buffer_size:
                place = generator.randrange(self.buffer_size)
                yield waiting[place]
                waiting[place] = waiting[-1]
                del waiting[-1]
        generator.shuffle(waiting)
        yield from reversed(waiting)

    if old_torch.datapipes_shuffle_remainder:
        changes.replace(import_module("torch.utils.data.datapipes.iter").Shuffler, "__iter__", shuffled)
    if old_torch.datapipes_have_no_seeds:
        settings = import_module("torch.utils.data.graph_settings")
        changes.intercept(settings, "apply_random_seed", _warn_of_seeding)


def _warn_of_seeding(todays: Function, *args: Any, **kwargs: Any) -> Any:
    warn_difference(
        "Today's DataLoader seeds a datapipe, shards it among its workers, and lets it shuffle by default. Up to "
        "torch 1.11 it did not, so the batches and later random numbers may differ. To get the old behaviour, wrap "
        "the datapipe in an IterableDataset."
    )
    return todays(*args, **kwargs)
