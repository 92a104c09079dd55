"""The loggers whose services have since replaced the clients that they were written for."""

from __future__ import annotations

from typing import Any

from compat.errors import MisconfigurationException
from compat.legacy.loggers.base import LightningLoggerBase

__all__ = ["CometLogger", "NeptuneLogger", "TrainsLogger"]


class _Unserved(LightningLoggerBase):
    """Importable, since scripts import loggers that they use only behind a flag."""

    _service: str
    _way_out: str

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise MisconfigurationException(
            f"{type(self).__name__} is not served: it was written for an old {self._service} client. "
            f"Use TensorBoardLogger, CSVLogger or one of lightning.pytorch.loggers in its place, or {self._way_out}."
        )


class CometLogger(_Unserved):
    _service = "Comet"
    _way_out = "subclass LightningLoggerBase and pass log_metrics and log_hyperparams on to today's comet_ml"


class NeptuneLogger(_Unserved):
    _service = "Neptune"
    _way_out = "subclass LightningLoggerBase and pass log_metrics and log_hyperparams on to today's client"


class TrainsLogger(_Unserved):
    _service = "Trains"
    _way_out = "call clearml.Task.init() first: ClearML, which Trains became, records what TensorBoardLogger writes"
