"""What watches a run: the progress bar, the learning rate and device monitors, and the profilers."""

from __future__ import annotations

from compat.releases.timeline import before, behaviours, changes, since


@behaviours
class Displays:
    """Progress bar, profilers and device statistics."""

    #: The progress bar has `get_metrics`, and reads its position from the Trainer, so a subclass need not call
    #: `super()` in its hooks.
    bar_has_get_metrics: bool = since("1.5.0", case="v1_utilities", harmless=True)
    #: The progress bar gets its standard entries, such as the loss:
    #: - None: without calling a method of the module.
    #: - "get_tqdm_dict": from the module's `get_tqdm_dict`.
    #: - "get_progress_bar_dict": from the module's `get_progress_bar_dict`.
    bar_entries_hook: str | None = changes(
        None,
        {"0.7.0": "get_tqdm_dict", "0.7.4": "get_progress_bar_dict", "1.7.0": None},
        case="v1_loop_views",
        harmless=True,
    )
    #: The progress bar takes its batch counts from the loop, and in an evaluation they start again for each dataloader.
    bar_follows_each_loader: bool = since("1.6.0", case="v1_progress_bar", harmless=True)
    #: The progress bar pads floats with zeros to five characters.
    bar_pads_floats: bool = since("1.2.0", case="v1_progress_bar", harmless=True)
    #: In `progress_bar_metrics`, a logged dict holds floats and not tensors.
    bar_dicts_hold_floats: bool = since("1.4.0", case="v1_progress_bar", harmless=True)
    #: Under `fast_dev_run`, the progress bar expects one batch of each dataloader.
    dev_run_bar_counts_one_batch: bool = before("0.9.0", case="bar_of_a_dev_run", harmless=True)
    #: A profiler takes `dirpath` and `filename`, and reports after each of `fit`, `validate`, `test` and `predict`.
    profilers_report_each_stage: bool = since("1.3.0", case="v1_displays", harmless=True)

    #: `LearningRateMonitor` numbers several optimizers of one class in their order, instead of by which names are
    #: already taken.
    lr_monitor_numbers_by_class: bool = since("1.3.5", case="v1_learning_rate_monitor", harmless=True)
    #: `LearningRateMonitor` logs a parameter group that has a `name` under that name instead of `pg1`.
    lr_monitor_uses_group_names: bool = since("1.4.0", case="v1_learning_rate_monitor", harmless=True)
    #: `LearningRateMonitor` logs only optimizers with a scheduler, under the names that they had as the fit began.
    lr_monitor_needs_scheduler: bool = before("1.5.0", case="v1_learning_rate_monitor", harmless=True)
    #: `LearningRateMonitor` logs a group's momentum as `lr-SGD/pg1-momentum` instead of `lr-SGD-momentum/pg1`.
    lr_monitor_puts_momentum_last: bool = since("1.5.0", case="v1_learning_rate_monitor", harmless=True)
    #: `LearningRateMonitor` logs each step's learning rates under `fast_dev_run` too.
    lr_monitor_logs_dev_run_steps: bool = since("1.1.3", case="v1_dev_run_rates", harmless=True)

    #: `log_gpu_memory` logs the memory of each GPU under this name.
    gpu_memory_name: str = changes(
        "gpu_{}", {"0.10.0": "gpu_id: {}/memory.used (MB)"}, case="memory_profiles", harmless=True
    )
    #: `log_gpu_memory="min_max"` logs under `min_gpu_mem` and `max_gpu_mem` instead of the names of those two GPUs.
    names_gpu_memory_extremes: bool = since("0.7.2", case="memory_profiles", harmless=True)
    #: `GpuUsageLogger` uses other metric names than the later `GPUStatsMonitor`, and reads every GPU of the machine.
    gpu_usage_logger_is_separate: bool = before("0.10.0", case="names_and_reads_every_gpu", harmless=True)
    #: `GPUStatsMonitor` logs each reading under this name.
    gpu_field_name: str = changes(
        "gpu_id: {gpu}/{field} ({unit})",
        {"1.4.0": "device_id: {gpu}/{field} ({unit})"},
        case="named_by_device",
        harmless=True,
    )
    #: `GPUStatsMonitor` logs only in the batches in which the Trainer logs.
    gpu_stats_follow_row_interval: bool = since("1.0.4", case="follow_the_logging_interval", harmless=True)
    #: `DeviceStatsMonitor` logs each reading under this name.
    device_stats_name: str = changes(
        "{hook}.{name}",
        {"1.6.0": "{hook}{separator}{name}", "1.7.0": "{callback}.{hook}{separator}{name}"},
        case="device_stats_get_the_names",
        harmless=True,
    )
    #: `DeviceStatsMonitor` logs the CPU's load by default in a run without a GPU.
    device_stats_cover_cpu: bool = since("1.7.0", case="device_stats_get_the_names", harmless=True)
    #: `DeviceStatsMonitor` logs around validation and test batches too.
    device_stats_cover_evaluation: bool = since("1.9.0", case="device_stats_cover_validation", harmless=True)
