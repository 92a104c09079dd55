"""`Timer`, which is also what `Trainer(max_time=...)` adds."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from lightning.pytorch import callbacks as modern

from compat.errors import MisconfigurationException
from compat.legacy.callbacks.mixins import methods_of
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer import Trainer

_UNITS = ("days", "hours", "minutes", "seconds")


class Timer(methods_of(modern.Timer)):  # type: ignore[misc]
    """Measures each stage, and ends a fit after `duration`, at the end of a step or of an epoch."""

    __module__ = "pytorch_lightning.callbacks.timer"  # as checkpoints name it

    def __init__(
        self, duration: str | timedelta | dict[str, int] | None = None, interval: str = "step", verbose: bool = True
    ) -> None:
        if interval not in ("step", "epoch"):
            raise MisconfigurationException(f'A Timer\'s interval is "step" or "epoch", not {interval!r}.')
        self.__dict__.update(vars(modern.Timer(_parsed(duration) if isinstance(duration, str) else duration)))
        self._interval, self._verbose = interval, verbose

    def on_fit_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if active_release().timer_checks_at_start:
            super().on_fit_start(trainer)


def _parsed(text: str) -> timedelta:
    try:
        return timedelta(**dict(zip(_UNITS, map(int, text.split(":")), strict=True)))
    except ValueError:
        raise MisconfigurationException(f'The duration {text!r} is not of the form "DD:HH:MM:SS".') from None
