"""The `ModelSummary` callback of 1.5 and later, and the two callbacks that drew with `rich`."""

from __future__ import annotations

from typing import Any

from compat.diagnostics import warn_user
from compat.legacy import summary
from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.progress import ProgressBar
from compat.legacy.utilities.distributed import rank_zero_info
from compat.releases import active_release


class ModelSummary(Callback):
    """Shows the layers down to `max_depth` when a fit starts: -1 for all, 0 for no table."""

    def __init__(self, max_depth: int = 1) -> None:
        self._max_depth = max_depth

    def on_fit_start(self, trainer: Any, pl_module: Any) -> None:
        self._show_in("on_fit_start", trainer, pl_module)

    def on_pretrain_routine_start(self, trainer: Any, pl_module: Any) -> None:
        self._show_in("on_pretrain_routine_start", trainer, pl_module)

    def _show_in(self, hook: str, trainer: Any, module: Any) -> None:
        if self._max_depth and hook == active_release().summary_callback_hook:
            table = summary.ModelSummary(module, max_depth=self._max_depth)  # on each rank: it runs the example
            if trainer.is_global_zero:
                self.summarize(table._get_summary_data(), *table._totals())

    @staticmethod
    def summarize(
        summary_data: list[tuple[str, list[str]]], total_parameters: int, trainable_parameters: int, model_size: float
    ) -> None:
        lines = [summary.table_text(summary_data), *summary.footer(total_parameters, trainable_parameters, model_size)]
        rank_zero_info("\n".join(["", *lines]))


class RichModelSummary(ModelSummary):
    """The plain table."""


class RichProgressBar(ProgressBar):
    """The plain bar. `refresh_rate_per_second` is the name in 1.5."""

    def __init__(
        self, refresh_rate: int = 1, *looks: Any, refresh_rate_per_second: int | None = None, **named: Any
    ) -> None:
        super().__init__(refresh_rate if refresh_rate_per_second is None else min(refresh_rate_per_second, 1))
        if any(looks) or any(named.values()):
            warn_user("RichProgressBar is drawn as the plain bar, so its theme and other options have no effect.")
