"""`LearningRateMonitor`. [v1_learning_rate_monitor]"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.rows import row_is_due
from compat.releases import active_release


class _Watched(NamedTuple):
    name: str
    optimizer: Any
    interval: str | None  # None without a scheduler: then it is logged at both


class LearningRateMonitor(Callback):
    """Logs each optimizer's rates: at its scheduler's interval, or at `logging_interval`."""

    def __init__(self, logging_interval: str | None = None, log_momentum: bool = False) -> None:
        if logging_interval not in (None, "step", "epoch"):
            raise MisconfigurationException(f'logging_interval is {logging_interval!r}. Give "step", "epoch" or None.')
        self.logging_interval = logging_interval
        self.log_momentum = log_momentum
        self.lrs: dict[str, list[float]] = {}
        self.last_momentum_values: dict[str, float | None] = {}
        self.lr_sch_names: list[str] = []

    def on_train_start(self, trainer: Any, *_: Any, **__: Any) -> None:
        if not trainer.loggers:
            raise MisconfigurationException(f"{type(self).__name__} needs a logger, and this Trainer has none.")
        watched = list(_watched(trainer))
        if not watched:
            warn_user(f"{type(self).__name__} logs the rates of schedulers, and there is none.", RuntimeWarning)
        if self.log_momentum and not all({"momentum", "betas"} & each.optimizer.defaults.keys() for each in watched):
            warn_user("An optimizer without momentum is logged as having 0.", RuntimeWarning)
        self.lr_sch_names = [each.name for each in watched]
        self.lrs = {each.name + suffix: [] for each in watched for suffix in _suffixes(each.optimizer)}
        self.last_momentum_values = {f"{name}-momentum": None for name in self.lrs}

    def on_train_batch_start(self, trainer: Any, *_: Any, **__: Any) -> None:
        if row_is_due(trainer) and (not trainer.fast_dev_run or active_release().dev_run_logs_step_rates):
            self._log(trainer, "step")

    def on_train_epoch_start(self, trainer: Any, *_: Any, **__: Any) -> None:
        self._log(trainer, "epoch")

    def _log(self, trainer: Any, interval: str) -> None:
        if self.logging_interval in (None, interval):
            row = self._extract_stats(trainer, "any" if self.logging_interval else interval)
            for logger in trainer.loggers if row else ():
                logger.log_metrics(row, step=trainer.windows_done)

    def _extract_stats(self, trainer: Any, interval: str) -> dict[str, float]:
        row = {}
        suffix_goes_last = active_release().momentum_suffix_goes_last
        for name, optimizer, own_interval in _watched(trainer):
            if interval != "any" and own_interval not in (None, interval):
                continue
            for suffix, group in zip(_suffixes(optimizer), optimizer.param_groups, strict=True):
                if suffix == "/pg1" and name in self.lrs:  # the optimizer has gained a group
                    self.lrs[name + suffix] = self.lrs.pop(name)
                row[name + suffix] = group["lr"]
                self.lrs.setdefault(name + suffix, []).append(group["lr"])
                if self.log_momentum:
                    label = f"{name}{suffix}-momentum" if suffix_goes_last else f"{name}-momentum{suffix}"
                    momentum = group["betas"][0] if "betas" in optimizer.defaults else group.get("momentum", 0)
                    row[label] = self.last_momentum_values[label] = momentum
        return row


def _watched(trainer: Any) -> Iterator[_Watched]:
    habits = active_release()
    configs = trainer.lr_scheduler_configs
    found = [(each.name, each.scheduler.optimizer, each.interval) for each in configs]
    if not habits.rates_need_scheduler:
        scheduled = [optimizer for _, optimizer, _ in found]
        bare = (getattr(each, "optimizer", each) for each in trainer.optimizers)
        found += [(None, optimizer, None) for optimizer in bare if optimizer not in scheduled]

    unnamed: Counter[type] = Counter()
    for given, optimizer, interval in found:
        kind = type(optimizer)
        name = f"lr-{kind.__name__}" if given is None else given
        is_numbered = habits.rates_are_numbered_by_class or given is None
        # Before, only a name that had been logged as it stood, without a group's suffix, counted as taken.
        is_taken = habits.rates_are_numbered_by_class or len(optimizer.param_groups) == 1
        number = unnamed[kind] - (given is not None)
        yield _Watched(f"{name}-{number}" if is_numbered and number > 0 else name, optimizer, interval)
        unnamed[kind] += given is None and is_taken


def _suffixes(optimizer: Any) -> list[str]:
    groups = optimizer.param_groups
    reads_names = active_release().rates_use_group_names
    names = [group.get("name") if reads_names else None for group in groups]
    if len(groups) == 1:
        return [f"/{names[0]}" if names[0] else ""]
    suffixes = [f"/{name or f'pg{number}'}" for number, name in enumerate(names, 1)]
    if len(set(suffixes)) < len(suffixes):
        raise MisconfigurationException(
            f"Parameter groups share a name, so their rates would too: {names}. Rename one."
        )
    return suffixes
