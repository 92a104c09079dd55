"""`DeviceStatsMonitor`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from lightning.pytorch.accelerators.cpu import get_cpu_stats

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.timing import should_log_step
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


def _reporting(hook: str) -> Any:
    def report(self: DeviceStatsMonitor, trainer: Trainer, *_: Any, **__: Any) -> None:
        if hook.startswith("on_train") or active_release().device_stats_cover_evaluation:
            self._report(trainer, hook)

    return report


class DeviceStatsMonitor(Callback):
    """Logs the GPU's memory statistics around each batch that gets a row, and from 1.7 the CPU's load."""

    def __init__(self, cpu_stats: bool | None = None) -> None:
        self._cpu_stats = cpu_stats

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str | None = None) -> None:
        if stage == "fit" and not trainer.loggers:
            raise MisconfigurationException("DeviceStatsMonitor has nowhere to write. Give the Trainer a logger.")

    on_train_batch_start = _reporting("on_train_batch_start")
    on_train_batch_end = _reporting("on_train_batch_end")
    on_validation_batch_start = _reporting("on_validation_batch_start")
    on_validation_batch_end = _reporting("on_validation_batch_end")
    on_test_batch_start = _reporting("on_test_batch_start")
    on_test_batch_end = _reporting("on_test_batch_end")

    def _report(self, trainer: Trainer, hook: str) -> None:
        readings = self._readings(trainer.root_device) if should_log_step(trainer) else {}
        template = active_release().device_stats_name
        for logger in trainer.loggers if readings else ():
            parts = {"callback": type(self).__qualname__, "separator": getattr(logger, "group_separator", "/")}
            row = {template.format(hook=hook, name=name, **parts): value for name, value in readings.items()}
            logger.log_metrics(row, step=trainer._counters.accumulated_steps)

    def _readings(self, device: torch.device) -> dict[str, Any]:
        on_gpu = device.type == "cuda"
        readings = dict(torch.cuda.memory_stats(device)) if on_gpu else {}
        by_default = not on_gpu and active_release().device_stats_cover_cpu
        if by_default if self._cpu_stats is None else self._cpu_stats:
            try:
                readings |= get_cpu_stats()
            except ModuleNotFoundError:
                warn_user(
                    "DeviceStatsMonitor logs no CPU statistics, because psutil is missing. Run: pip install psutil"
                )
                self._cpu_stats = False
        return readings
