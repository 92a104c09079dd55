"""Callbacks that cannot be served. They import, so that a script which never builds one runs."""

from __future__ import annotations

from typing import Any

from compat.errors import MisconfigurationException
from compat.legacy.callbacks.base import Callback


class QuantizationAwareTraining(Callback):
    def __init__(self, *_: Any, **__: Any) -> None:
        raise MisconfigurationException(
            "QuantizationAwareTraining is not supported, because torch's quantization has changed and would give "
            "other numbers. Quantize the module yourself, with torchao."
        )


class XLAStatsMonitor(Callback):
    def __init__(self, *_: Any, **__: Any) -> None:
        raise MisconfigurationException("XLAStatsMonitor watches a TPU, and TPUs are not supported. Leave it out.")
