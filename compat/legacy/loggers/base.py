"""The base of the old loggers, the collection of them, and the one that logs nothing."""

from __future__ import annotations

import functools
from abc import ABC
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from torch.nn import Module

from compat.errors import user_error
from compat.legacy.loggers import params as hyperparameters
from compat.legacy.utilities.distributed import current_rank
from compat.releases import Release, active_release

Metrics = Mapping[str, Any]
Aggregator = Callable[[Sequence[Any]], Any]


class LightningLoggerBase(ABC):  # noqa: B024 (the oldest releases let a subclass leave out any part)
    """Subclass this and write `log_metrics` and `log_hyperparams`.

    Every attribute has its default on the class, since subclasses often skip this constructor. None of
    the public ones is a property, so a subclass may assign them or make them properties.
    """

    experiment: Any = None
    name: Any = "default"
    version: Any = None
    save_dir: Any = None
    group_separator: Any = "/"
    LOGGER_JOIN_CHAR = "-"

    _prefix = ""
    _rank: int | None = None
    _prev_step: int | None = -1
    _metrics_to_agg: Sequence[Metrics] = ()
    _agg_key_funcs: Mapping[str, Any] = {}
    _agg_default_func: Aggregator = staticmethod(np.mean)

    _convert_params = staticmethod(hyperparameters.as_mapping)
    _flatten_dict = staticmethod(hyperparameters.flatten)
    _sanitize_params = staticmethod(hyperparameters.sanitize)
    _sanitize_callable_params = staticmethod(hyperparameters.replace_callables)

    def __init__(
        self, agg_key_funcs: Mapping[str, Any] | None = None, agg_default_func: Aggregator | None = np.mean
    ) -> None:
        self._metrics_to_agg = []
        self._agg_key_funcs = dict(agg_key_funcs or {})
        self._agg_default_func = agg_default_func or np.mean

    @functools.cached_property
    def _release(self) -> Release:
        """The active release, for a logger that was pickled without one."""
        return active_release()

    @property
    def rank(self) -> int:
        return current_rank() if self._rank is None else self._rank

    @rank.setter
    def rank(self, value: int) -> None:
        self._rank = value

    def log_metrics(self, metrics: Metrics, step: int | None = None) -> None:
        raise user_error(NotImplementedError(f"{type(self).__name__} needs a method log_metrics(self, metrics, step)."))

    def log_hyperparams(self, params: Any) -> None:
        raise user_error(NotImplementedError(f"{type(self).__name__} needs a method log_hyperparams(self, params)."))

    def log_graph(self, model: Module, input_array: Any = None) -> None:  # noqa: B027
        """Record the model's graph, where the logger has a place for one."""

    def after_save_checkpoint(self, checkpoint_callback: Any) -> None:  # noqa: B027
        """From 1.4, told of each file that a ModelCheckpoint has written."""

    def _add_prefix(self, metrics: Metrics) -> Metrics:
        start = f"{self._prefix}{self.LOGGER_JOIN_CHAR}"
        return {f"{start}{name}": value for name, value in metrics.items()} if self._prefix else metrics

    def update_agg_funcs(
        self, agg_key_funcs: Mapping[str, Any] | None = None, agg_default_func: Aggregator | None = np.mean
    ) -> None:
        """Choose how the values given for one step are combined: by name, and for all other names."""
        self._agg_key_funcs = {**self._agg_key_funcs, **(agg_key_funcs or {})}
        if agg_default_func is not None:
            self._agg_default_func = agg_default_func

    def agg_and_log_metrics(self, metrics: Metrics, step: int | None = None) -> None:
        """Hold `metrics` until the step changes or `save()` is called, then log that step's rows as one."""
        if not active_release().loggers_aggregate_by_step:
            self.log_metrics(metrics=metrics, step=step)
            return
        finished_step, row = self._aggregate_metrics(metrics=metrics, step=step)
        if row:
            self.log_metrics(metrics=row, step=finished_step)

    def save(self) -> None:
        if self._metrics_to_agg and active_release().logger_save_ends_aggregation:
            self._finalize_agg_metrics()

    def finalize(self, status: str) -> None:
        self._finalize_agg_metrics()
        self.save()

    def close(self) -> None:
        held = self._metrics_to_agg
        self._finalize_agg_metrics()
        if active_release().logger_close_keeps_row:
            self._metrics_to_agg = held
        self.save()

    def _aggregate_metrics(self, metrics: Metrics, step: int | None = None) -> tuple[int | None, Metrics | None]:
        if step == self._prev_step:
            self._metrics_to_agg = [*self._metrics_to_agg, metrics]
            return step, None
        finished = self._reduce_agg_metrics()
        self._prev_step, self._metrics_to_agg = step, [metrics]
        return finished

    def _reduce_agg_metrics(self) -> tuple[int | None, Metrics | None]:
        held = self._metrics_to_agg
        if len(held) > 1:
            return self._prev_step, merge_dicts(held, self._agg_key_funcs, self._agg_default_func)
        return self._prev_step, held[0] if held else None

    def _finalize_agg_metrics(self) -> None:
        """Log the row that is still held."""
        step, row = self._reduce_agg_metrics()
        self._metrics_to_agg = []
        if row is not None:
            self.log_metrics(metrics=row, step=step)


class LoggerCollection(LightningLoggerBase):
    """Several loggers that act as one."""

    def __init__(self, logger_iterable: Iterable[LightningLoggerBase]) -> None:
        super().__init__()
        self._logger_iterable = logger_iterable if isinstance(logger_iterable, list) else list(logger_iterable)
        self._aggregates = active_release().logger_collection_aggregates

    def __getitem__(self, index: int) -> LightningLoggerBase:
        return self._logger_iterable[index]

    def __iter__(self) -> Iterator[LightningLoggerBase]:
        return iter(self._logger_iterable)

    @property
    def experiment(self) -> list[Any]:
        return [logger.experiment for logger in self]

    @property
    def name(self) -> str:
        return _joined([logger.name for logger in self])

    @property
    def version(self) -> str:
        return _joined([logger.version for logger in self])

    @property
    def rank(self) -> int:
        return super().rank

    @rank.setter
    def rank(self, value: int) -> None:
        self._rank = value
        for logger in self:
            logger.rank = value

    def update_agg_funcs(
        self, agg_key_funcs: Mapping[str, Any] | None = None, agg_default_func: Aggregator | None = np.mean
    ) -> None:
        super().update_agg_funcs(agg_key_funcs, agg_default_func)
        for logger in self:
            logger.update_agg_funcs(agg_key_funcs, agg_default_func)

    def agg_and_log_metrics(self, metrics: Metrics, step: int | None = None) -> None:
        if self._aggregates:
            super().agg_and_log_metrics(metrics, step)
            return
        for logger in self:
            getattr(logger, "agg_and_log_metrics", logger.log_metrics)(metrics, step)  # Lightning 2's have none

    def log_metrics(self, metrics: Metrics, step: int | None = None, step_num: int | None = None) -> None:
        for logger in self:
            logger.log_metrics(metrics, step if step_num is None else step_num)

    def log_hyperparams(self, params: Any) -> None:
        for logger in self:
            logger.log_hyperparams(params)

    def log_graph(self, model: Module, input_array: Any = None) -> None:
        for logger in self:
            logger.log_graph(model, input_array)

    def after_save_checkpoint(self, checkpoint_callback: Any) -> None:
        for logger in self:
            logger.after_save_checkpoint(checkpoint_callback)

    def log_image(self, *args: Any, **kwargs: Any) -> None:
        for logger in filter(lambda each: hasattr(each, "log_image"), self):
            logger.log_image(*args, **kwargs)  # type: ignore[attr-defined]

    def log_text(self, *args: Any, **kwargs: Any) -> None:
        for logger in filter(lambda each: hasattr(each, "log_text"), self):
            logger.log_text(*args, **kwargs)  # type: ignore[attr-defined]

    def save(self) -> None:
        for logger in self:
            logger.save()

    def finalize(self, status: str) -> None:
        self._finalize_agg_metrics()
        for logger in self:
            logger.finalize(status)

    def close(self) -> None:
        self._finalize_agg_metrics()
        for logger in self:
            logger.close()

    def _finalize_agg_metrics(self) -> None:
        super()._finalize_agg_metrics()
        for logger in self:
            if isinstance(logger, LightningLoggerBase):
                logger._finalize_agg_metrics()


def _joined(parts: list[Any]) -> str:
    texts = list(map(str, parts))
    return "_".join(texts if active_release().logger_collection_repeats_names else dict.fromkeys(texts))


class DummyExperiment:
    """Takes any call and does nothing: what ranks other than zero get for an experiment."""

    def nop(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("__"):  # or `copy` and `pickle` would take `nop` for their protocol
            raise AttributeError(name)
        return self.nop

    def __getitem__(self, index: int) -> DummyExperiment:
        return self

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    __iter__ = None  # `__getitem__` alone would make an endless iterator


class DummyLogger(LightningLoggerBase):
    """Stands in for the logger while tuning."""

    name = None
    experiment = DummyExperiment()

    def log_metrics(self, metrics: Metrics, step: int | None = None, step_num: int | None = None) -> None:
        pass

    def log_hyperparams(self, params: Any, metrics: Any = None) -> None:
        pass

    def __getitem__(self, index: int) -> DummyLogger:
        return self  # it may stand in for a collection

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("log_") or name == "log_dir":
            raise AttributeError(name)
        return self.experiment.nop  # such as W&B's `log_image`

    __iter__ = None


def merge_dicts(
    dicts: Sequence[Metrics], agg_key_funcs: Mapping[str, Any] | None = None, default_func: Aggregator = np.mean
) -> dict[str, Any]:
    """Combine the values under each name with that name's function. Nested dicts take nested functions."""
    merged: dict[str, Any] = {}
    for name in dict.fromkeys(name for row in dicts for name in row):
        values = [row[name] for row in dicts if row.get(name) is not None]
        combine = (agg_key_funcs or {}).get(name)
        if not values:
            merged[name] = None
        elif not isinstance(values[0], Mapping):
            merged[name] = (combine or default_func)(values)
        elif callable(combine):
            merged[name] = merge_dicts(values, None, combine)
        else:
            merged[name] = merge_dicts(values, combine, default_func)
    return merged


def rank_zero_experiment(fn: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Decorate the getter of `experiment`, so that other ranks get a `DummyExperiment`."""

    @functools.wraps(fn)
    def on_rank_zero(logger: LightningLoggerBase) -> Any:
        experiment = fn(logger) if current_rank() == 0 else None
        return DummyExperiment() if experiment is None else experiment

    return on_rank_zero
