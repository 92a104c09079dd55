"""Going through a release's sequence of stages, at once or a stretch at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

_Stage = TypeVar("_Stage", bound=str)


def perform(owner: Any, stage: str) -> object:
    """A stage that starts with `on_` is a hook, for `owner._announce`. Any other is a private method of `owner`."""
    return owner._announce(stage) if stage.startswith("on_") else getattr(owner, f"_{stage}")()


class StageWalk(Generic[_Stage]):
    """Each stage is performed once, in the release's order. To ask for one that is past or absent does nothing."""

    def __init__(self, stages: Iterable[_Stage], perform: Callable[[_Stage], object]) -> None:
        self.waiting = list(stages)
        self._perform = perform

    def until(self, *stages: _Stage) -> None:
        """Go on, and stop ahead of the first of `stages`."""
        while any(stage in self.waiting for stage in stages) and self.waiting[0] not in stages:
            self._perform(self.waiting.pop(0))

    def through(self, *stages: _Stage) -> None:
        """Go on, and stop after the last of `stages`."""
        while any(stage in self.waiting for stage in stages):
            self._perform(self.waiting.pop(0))

    def out_of_turn(self, stage: _Stage) -> None:
        if stage in self.waiting:
            self.waiting.remove(stage)
            self._perform(stage)

    def finish(self) -> bool:
        """Perform the remaining stages. Stop and return False if one returns False, because there is nothing to do."""
        while self.waiting:
            if self._perform(self.waiting.pop(0)) is False:
                return False
        return True
