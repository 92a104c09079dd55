"""Which optimizer is stepped once a hook has replaced one. From 1.1.4 the releases went by a list of their own."""

from __future__ import annotations

from typing import Any

from compat.diagnostics import add_to_summary, warn_user
from compat.releases import Release


class HeldOptimizers:
    def __init__(self) -> None:
        self._source: list[Any] | None = None  # The list that `_held` stands for.
        self._held: tuple[Any, ...] = ()  # These are the ones that are stepped.
        self._of_later_fit: tuple[Any, ...] = ()  # A second fit configured these, and steps the first one's instead.

    def start_fit(self, optimizers: list[Any], release: Release) -> None:
        holds = release.holds_optimizers == "at_once"
        self._source, self._held = (optimizers, tuple(optimizers)) if holds else (None, ())

    def outlive_fit(self, optimizers: list[Any]) -> None:
        """A later fit has configured `optimizers`, and goes on stepping those that are held."""
        self.keep_despite(optimizers)
        self._of_later_fit = tuple(optimizers)

    def keep_despite(self, optimizers: list[Any]) -> None:
        """`optimizers` takes the place of `trainer.optimizers` in a way that the release did not notice."""
        if self._source is not None:
            self._source = optimizers

    def stepped_for(self, optimizers: list[Any], index: int, release: Release) -> Any:
        """The optimizer that is stepped for `optimizers[index]`."""
        if optimizers is not self._source and (self._source is None or release.notices_new_optimizers):
            self._source, self._held = optimizers, tuple(optimizers)
        if index >= len(self._held) or self._held[index] is optimizers[index]:
            return optimizers[index]
        if optimizers[index] in self._of_later_fit:
            add_to_summary("quirk", "A Trainer's second fit stepped the optimizers of its first, without schedulers.")
            return self._held[index]
        way_out = "Assign a new list to trainer.optimizers" if release.notices_new_optimizers else "Start a new Trainer"
        warn_user(
            f"An optimizer was replaced during the fit. Lightning {release.version} went on stepping the earlier one, "
            f"and so does this run. {way_out} to step the new one."
        )
        return self._held[index]
