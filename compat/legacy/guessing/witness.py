from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from compat.loop.run import Run


class Witness:
    def __init__(self, run: Run) -> None:
        self._run = run

    @contextmanager
    def sanity_check(self) -> Iterator[None]:
        yield

    def fit_ends(self) -> None:
        pass

    def call_ends(self) -> None:
        pass
