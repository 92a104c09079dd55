"""`trainer._results`, from 1.4: what `self.log` was given in the loop that is running. [v1_loop_views]"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

from compat.legacy.trainer.views.view import View
from compat.loop.metrics.live_log import LiveLog
from compat.loop.metrics.store import as_scalars

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


class Results(View):
    @property
    def _log(self) -> LiveLog:
        return cast(LiveLog, getattr(self._trainer._active_run, "self_log", None))

    @property
    def training(self) -> bool:
        return self._log.entries.training

    def metrics(self, on_step: bool) -> dict[str, Any]:
        all_ranks = self._trainer._release.epoch_values_cover_all_ranks and self._trainer.world_size > 1
        metrics = self._log.entries.metrics(on_step, all_ranks=all_ranks)
        return {**metrics, "pbar": as_scalars(metrics["pbar"])}

    def keys(self) -> list[str]:
        return self._log.entries.keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())


def results_view(trainer: Trainer) -> Results | None:
    is_logging = trainer._active_run is not None and trainer._function != "predict"
    return Results(trainer, "_results") if is_logging else None
