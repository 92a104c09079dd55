"""`LearningRateLogger`, which 0.10 renamed `LearningRateMonitor`. [callback_learning_rate_logger]"""

from __future__ import annotations

from itertools import count
from typing import Any

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.base import Callback
from compat.releases import active_release


class LearningRateMonitor(Callback):
    """Logs each scheduler's rates: at its own interval, or at `logging_interval`."""

    def __init__(self, logging_interval: str | None = None) -> None:
        if logging_interval not in (None, "step", "epoch"):
            raise MisconfigurationException(f'logging_interval is {logging_interval!r}. Give "step", "epoch" or None.')
        self.logging_interval = logging_interval
        self.lrs: dict[str, list[float]] = {}
        self.lr_sch_names: list[str] = []

    def on_train_start(self, trainer: Any, pl_module: Any = None) -> None:
        if trainer.logger is None:
            raise MisconfigurationException(f"{type(self).__name__} needs a logger, and this Trainer has none.")
        if not trainer._schedulers:
            warn_user(f"{type(self).__name__} logs the rates of schedulers, and there is none.", RuntimeWarning)
        self.lr_sch_names, self.lrs = [], {}
        for entry in trainer._schedulers:
            base = f"lr-{type(entry['scheduler'].optimizer).__name__}"
            candidates = (f"{base}-{number}" if number else base for number in count())
            name = entry.get("name") or next(each for each in candidates if each not in self.lrs)
            self.lr_sch_names.append(name)
            self.lrs.update({label: [] for label in _rates(name, entry)})

    def on_batch_start(self, trainer: Any, pl_module: Any = None) -> None:
        has_row = (trainer.global_step + 1) % trainer.row_log_interval == 0 or trainer.should_stop
        if not active_release().step_rates_follow_row_interval or (has_row and not trainer.fast_dev_run):
            self._log(trainer, "step", trainer.global_step)

    def on_epoch_start(self, trainer: Any, pl_module: Any = None) -> None:
        at_epoch = active_release().epoch_rates_logged_at == "epoch"
        self._log(trainer, "epoch", trainer.current_epoch if at_epoch else trainer.global_step)

    def _log(self, trainer: Any, interval: str, step: int) -> None:
        rates: dict[str, float] = {}
        for name, entry in zip(self.lr_sch_names, trainer._schedulers, strict=False):
            if (self.logging_interval or entry["interval"]) == interval:
                rates |= _rates(name, entry)
        for label, rate in rates.items():
            self.lrs.setdefault(label, []).append(rate)
        if rates and trainer.logger is not None:
            trainer.logger.log_metrics(rates, step=step)


class LearningRateLogger(LearningRateMonitor):
    pass


def _rates(name: str, entry: dict[str, Any]) -> dict[str, float]:
    groups = entry["scheduler"].optimizer.param_groups
    return {name if len(groups) == 1 else f"{name}/pg{number}": group["lr"] for number, group in enumerate(groups, 1)}
