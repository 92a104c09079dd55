"""A release's sequence of stages, gone through a stretch at a time as the stock Trainer's hooks come."""

from __future__ import annotations

from collections.abc import Callable, Iterable


class Stages:
    """Each stage is performed once, in the release's order. To ask for one that is past or absent does nothing."""

    def __init__(self, stages: Iterable[str], perform: Callable[[str], object]) -> None:
        self._waiting = list(stages)
        self._perform = perform

    def __contains__(self, stage: str) -> bool:
        return stage in self._waiting

    def until(self, *stages: str) -> None:
        """Go on, and stop ahead of the first of `stages`."""
        while any(stage in self for stage in stages) and self._waiting[0] not in stages:
            self._perform(self._waiting.pop(0))

    def through(self, *stages: str) -> None:
        """Go on, and stop after the last of `stages`."""
        while any(stage in self for stage in stages):
            self._perform(self._waiting.pop(0))

    def out_of_turn(self, stage: str) -> None:
        if stage in self:
            self._waiting.remove(stage)
            self._perform(stage)

    def finish(self) -> None:
        while self._waiting:
            self._perform(self._waiting.pop(0))
