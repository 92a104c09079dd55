"""`LearningRateMonitor`, which was `LearningRateLogger` up to 0.9."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from torch.optim import Optimizer

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.timing import should_log_step
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer import Trainer


class _Watched(NamedTuple):
    name: str
    optimizer: Optimizer
    interval: str | None  # None without a scheduler: then it is logged at both


class LearningRateMonitor(Callback):
    """Logs each optimizer's rates: at its scheduler's interval, or at `logging_interval`."""

    log_momentum = False  # for a subclass from before 1.1 that skips this constructor

    def __init__(self, logging_interval: str | None = None, log_momentum: bool = False) -> None:
        if logging_interval not in (None, "step", "epoch"):
            raise MisconfigurationException(f'logging_interval is {logging_interval!r}. Give "step", "epoch" or None.')
        self.logging_interval = logging_interval
        self.log_momentum = log_momentum
        self.lrs: dict[str, list[float]] = {}
        self.last_momentum_values: dict[str, float | None] = {}
        self.lr_sch_names: list[str] = []

    def on_train_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if not trainer.loggers:
            raise MisconfigurationException(f"{type(self).__name__} needs a logger, and this Trainer has none.")
        watched = list(_watched(trainer))
        if not watched:
            warn_user(
                f"{type(self).__name__} logs the learning rates of schedulers, and configure_optimizers returned no "
                "scheduler.",
                RuntimeWarning,
            )
        if self.log_momentum and not all({"momentum", "betas"} & each.optimizer.defaults.keys() for each in watched):
            warn_user(
                "log_momentum is on, but an optimizer has no momentum. Its momentum is logged as 0.", RuntimeWarning
            )
        self.lr_sch_names = [each.name for each in watched]
        self.lrs = {each.name + suffix: [] for each in watched for suffix in _suffixes(each.optimizer)}
        self.last_momentum_values = {f"{name}-momentum": None for name in self.lrs}

    # It logs in the first two hooks up to 1.0, and then in the other two.

    def on_batch_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if not active_release().has_v1_monitors:
            self._log_rates(trainer, "step")

    def on_epoch_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if not active_release().has_v1_monitors:
            self._log_rates(trainer, "epoch")

    def on_train_batch_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if active_release().has_v1_monitors:
            self._log_rates(trainer, "step")

    def on_train_epoch_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if active_release().has_v1_monitors:
            self._log_rates(trainer, "epoch")

    def _log_rates(self, trainer: Trainer, interval: str) -> None:
        release = active_release()
        is_due = interval == "epoch" or not release.step_rates_follow_row_interval
        is_due = is_due or (
            should_log_step(trainer) and (not trainer.fast_dev_run or release.lr_monitor_logs_dev_run_steps)
        )
        if not is_due or self.logging_interval not in (None, interval):
            return
        row = self._extract_stats(trainer, "any" if self.logging_interval else interval)
        step = (
            trainer.current_epoch
            if interval == release.epoch_rates_logged_at == "epoch"
            else trainer._counters.accumulated_steps
        )
        for logger in trainer.loggers if release.has_v1_monitors else [trainer.logger]:
            if row and logger is not None:
                logger.log_metrics(row, step=step)

    def _extract_stats(self, trainer: Trainer, interval: str) -> dict[str, float]:
        row, watched, release = {}, list(_watched(trainer)), active_release()
        if release.lr_monitor_needs_scheduler:  # those releases kept the names with which the fit began
            watched = [each._replace(name=name) for name, each in zip(self.lr_sch_names, watched, strict=False)]
        suffix_goes_last = release.lr_monitor_puts_momentum_last
        for name, optimizer, own_interval in watched:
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


class LearningRateLogger(LearningRateMonitor):
    pass


def _watched(trainer: Trainer) -> Iterator[_Watched]:
    release = active_release()
    configs = trainer.lr_scheduler_configs
    found: list[tuple[str | None, Optimizer, str | None]]
    found = [(each.name, each.scheduler.optimizer, each.interval) for each in configs]
    if not release.lr_monitor_needs_scheduler:
        scheduled = [optimizer for _, optimizer, _ in found]
        bare = (getattr(each, "optimizer", each) for each in trainer.optimizers)
        found += [(None, optimizer, None) for optimizer in bare if optimizer not in scheduled]

    unnamed: Counter[type] = Counter()
    labels: set[str] = set()
    for given, optimizer, interval in found:
        name = f"lr-{type(optimizer).__name__}" if given is None else given
        if release.lr_monitor_numbers_by_class:
            number = unnamed[type(optimizer)] - (given is not None)
            unnamed[type(optimizer)] += given is None
        else:  # a name was taken only if it had been logged as it stood, without a group's suffix
            number = 0 if given is not None else next(each for each in count() if _numbered(name, each) not in labels)
            labels.update(_numbered(name, number) + suffix for suffix in _suffixes(optimizer))
        yield _Watched(_numbered(name, number), optimizer, interval)


def _numbered(name: str, number: int) -> str:
    return f"{name}-{number}" if number > 0 else name


def _suffixes(optimizer: Optimizer) -> list[str]:
    groups = optimizer.param_groups
    reads_names = active_release().lr_monitor_uses_group_names
    names = [group.get("name") if reads_names else None for group in groups]
    if len(groups) == 1:
        return [f"/{names[0]}" if names[0] else ""]
    suffixes = [f"/{name or f'pg{number}'}" for number, name in enumerate(names, 1)]
    if len(set(suffixes)) < len(suffixes):
        raise MisconfigurationException(
            f"Parameter groups share a name, so their learning rates cannot be logged apart: {names}. Give each group "
            "its own `name`."
        )
    return suffixes
