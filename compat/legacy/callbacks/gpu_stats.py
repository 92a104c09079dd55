"""Callbacks that log what `nvidia-smi` reports around each training batch."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.launch.install import current_settings
from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.timing import should_log_step
from compat.legacy.utilities.distributed import rank_zero_only
from compat.legacy.utilities.memory import nvidia_smi, query_gpus
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


_Units = dict[str, str]  # by the field's name in nvidia-smi


class GPUStatsMonitor(Callback):
    """Logs the load of the run's GPUs. "Intra" is the time inside a batch, and "inter" the time between two."""

    _time_name = "batch_time/{}_step (ms)"
    _reads_every_gpu = False

    def __init__(
        self,
        memory_utilization: bool = True,
        gpu_utilization: bool = True,
        intra_step_time: bool = False,
        inter_step_time: bool = False,
        fan_speed: bool = False,
        temperature: bool = False,
    ) -> None:
        super().__init__()
        settings = current_settings()
        self._is_kept_on_cpu = settings is not None and settings.accelerator == "cpu"
        if not self._is_kept_on_cpu:
            nvidia_smi()  # fail now, not at the first batch
        self._load: _Units = {"utilization.gpu": "%"} if gpu_utilization else {}
        if memory_utilization:
            self._load |= {"memory.used": "MB", "memory.free": "MB", "utilization.memory": "%"}
        self._cooling: _Units = {"fan.speed": "%"} if fan_speed else {}
        if temperature:
            self._cooling |= dict.fromkeys(("temperature.gpu", "temperature.memory"), "°C")
        self._field_name = active_release().gpu_field_name
        self._is_timed = {"intra": intra_step_time, "inter": inter_step_time}
        self._last_edge: float | None = None  # when a batch last started or ended
        self._follows_row_interval = active_release().gpu_stats_follow_row_interval

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        name = type(self).__name__
        if not trainer.logger:
            raise MisconfigurationException(f"{name} has nowhere to write. Give the Trainer a logger.")
        if self._is_kept_on_cpu:
            warn_user(f"{name} logs no readings of GPUs under --accelerator cpu.")
        elif not (trainer.on_gpu or self._reads_every_gpu):
            raise MisconfigurationException(f"{name} watches the run's GPUs, and this run has none. Set `gpus`.")

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._last_edge = None

    def on_train_batch_start(self, trainer: Trainer, pl_module: LightningModule, *args: Any, **kwargs: Any) -> None:
        self._report(trainer, self._load, "inter")

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, *args: Any, **kwargs: Any) -> None:
        self._report(trainer, self._load | self._cooling, "intra")

    @rank_zero_only
    def _report(self, trainer: Trainer, units: _Units, span: str) -> None:
        row, units = {}, {} if self._is_kept_on_cpu else units
        if self._is_timed[span] and self._last_edge is not None:
            row[self._time_name.format(span)] = (time.monotonic() - self._last_edge) * 1000
        if self._is_due(trainer) and (row or units):
            trainer.logger.log_metrics(self._readings(trainer, units) | row, step=trainer._counters.accumulated_steps)
        self._last_edge = time.monotonic()

    def _is_due(self, trainer: Trainer) -> bool:
        return not self._follows_row_interval or (should_log_step(trainer) and not trainer.fast_dev_run)

    def _readings(self, trainer: Trainer, units: _Units) -> dict[str, float]:
        gpu_ids = None if self._reads_every_gpu else trainer.data_parallel_device_ids
        rows = query_gpus(list(units), gpu_ids) if units else []
        return {
            self._field_name.format(gpu=gpu, field=field, unit=unit): float(value)
            for gpu, row in zip(gpu_ids or range(len(rows)), rows, strict=False)
            for (field, unit), value in zip(units.items(), row, strict=True)
        }


class GpuUsageLogger(GPUStatsMonitor):
    """The name in 0.9.0, which spelt its arguments `memory_utilisation` and `gpu_utilisation`. Both spellings work."""

    def __init__(self, *args: bool, **kwargs: bool) -> None:
        super().__init__(*args, **{name.replace("utilisation", "utilization"): on for name, on in kwargs.items()})
        if active_release().gpu_usage_logger_is_separate:
            self._field_name = "GPU_{field}/gpu_id_{gpu} ({unit})"
            self._time_name = "Batch_Time/{}_step (ms)"
            self._cooling = {field: "degrees C" if unit == "°C" else unit for field, unit in self._cooling.items()}
            self._reads_every_gpu = True
