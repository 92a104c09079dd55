"""The `ModelSummary` callback of 1.5 and later."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compat.legacy import summary
from compat.legacy.callbacks.base import Callback
from compat.legacy.utilities.distributed import rank_zero_info
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


class ModelSummary(Callback):
    """Shows the layers down to `max_depth` when a fit starts: -1 for all, 0 for no table."""

    def __init__(self, max_depth: int = 1) -> None:
        self._max_depth = max_depth

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._show_in("on_fit_start", trainer, pl_module)

    def on_pretrain_routine_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._show_in("on_pretrain_routine_start", trainer, pl_module)

    def _show_in(self, hook: str, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._max_depth and hook == active_release().summary_callback_hook:
            table = summary.ModelSummary(pl_module, max_depth=self._max_depth)  # on each rank: it runs the example
            if trainer.is_global_zero:
                self.summarize(table._get_summary_data(), *table._totals())

    @staticmethod
    def summarize(
        summary_data: list[tuple[str, list[str]]], total_parameters: int, trainable_parameters: int, model_size: float
    ) -> None:
        lines = [summary.table_text(summary_data), *summary.footer(total_parameters, trainable_parameters, model_size)]
        rank_zero_info("\n".join(["", *lines]))


class RichModelSummary(ModelSummary):
    """Shows the same plain table as `ModelSummary`."""
