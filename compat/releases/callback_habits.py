"""How the callbacks beside the two monitors differ between releases, and how a Trainer lists them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span


@dataclass(frozen=True, kw_only=True)
class CallbackHabits:
    # A callback given as `checkpoint_callback=` only counted as true, so the default one was used.
    ignores_given_checkpoint: bool
    given_checkpoint_turned_saving_off: bool  # which lost the run's weights, so it is not reproduced
    checkpoints_go_last: bool
    refuses_unwanted_bar: bool  # before, `enable_progress_bar=False` left a bar in `callbacks` to run as any other
    dev_run_bar_counts_one_batch: bool  # for each loader
    lists_accumulation_scheduler: bool  # and one in `callbacks` takes the place of the Trainer's own
    accumulation_is_set_at: Literal["on_epoch_start", "on_train_epoch_start"]
    bad_schedule_is_misconfiguration: bool
    # Where a callback that changes the module before training does so.
    prepares_module_at: Literal["on_before_accelerator_backend_setup", "setup"]

    # LearningRateMonitor [v1_learning_rate_monitor]
    rates_are_numbered_by_class: bool  # before, by the names that were taken
    rates_use_group_names: bool
    rates_need_scheduler: bool
    momentum_suffix_goes_last: bool
    dev_run_logs_step_rates: bool

    # StochasticWeightAveraging [v1_weight_averaging]
    averaging_has_one_rate: bool  # that of the last parameter group, or the first of `swa_lrs`
    averaging_uses_given_function: bool
    averaging_closes_last_window: bool  # in the epoch for batch norm; later that is one batch longer than the epoch
    averaging_is_resumable: bool
    averaging_zeroes_momentum: bool  # so batch norm keeps its reset statistics
    epoch_count_leads_at_end: bool  # in `on_train_end`, `current_epoch` is one past the last

    timer_checks_at_start: bool
    finetuning_skips_parents: bool  # a layer's own parameters, if it also has children [v1_finetuning]
    finetuning_freezes_statistics: bool
    finetuning_resumes_after_start: bool  # its state arrives after `on_fit_start`
    predictions_always_have_indices: bool  # before, only with several processes
    gpu_field_name: str
    device_stats_name: str
    device_stats_cover_evaluation: bool
    device_stats_cover_cpu: bool


@cache
def callback_habits(release: Release) -> CallbackHabits:
    def since(version: str) -> bool:
        return release in Span(version)

    stats_name = "{hook}{separator}{name}" if since("1.6.0") else "{hook}.{name}"
    return CallbackHabits(
        ignores_given_checkpoint=since("1.5.0"),
        given_checkpoint_turned_saving_off=release in Span("1.3.0", "1.4.0"),
        checkpoints_go_last=since("1.2.0"),
        refuses_unwanted_bar=since("1.6.0"),
        dev_run_bar_counts_one_batch=not since("0.9.0"),
        lists_accumulation_scheduler=since("1.5.0"),
        accumulation_is_set_at="on_train_epoch_start" if since("1.2.0") else "on_epoch_start",
        bad_schedule_is_misconfiguration=since("1.5.0"),
        prepares_module_at="setup" if since("1.6.0") else "on_before_accelerator_backend_setup",
        rates_are_numbered_by_class=since("1.3.5"),
        rates_use_group_names=since("1.4.0"),
        rates_need_scheduler=not since("1.5.0"),
        momentum_suffix_goes_last=since("1.5.0"),
        dev_run_logs_step_rates=since("1.1.3"),
        averaging_has_one_rate=not since("1.4.0"),
        averaging_uses_given_function=since("1.6.0"),
        averaging_closes_last_window=not since("1.3.0"),
        averaging_is_resumable=since("1.7.2"),
        averaging_zeroes_momentum=release in Span("1.7.0", "1.8.0"),
        epoch_count_leads_at_end=since("1.6.0"),
        timer_checks_at_start=since("1.6.0"),
        finetuning_skips_parents=not since("1.3.0"),
        finetuning_freezes_statistics=since("1.8.0"),
        finetuning_resumes_after_start=not since("1.4.0"),
        predictions_always_have_indices=since("1.5.0"),
        gpu_field_name=("device_id" if since("1.4.0") else "gpu_id") + ": {gpu}/{field} ({unit})",
        device_stats_name="{callback}." + stats_name if since("1.7.0") else stats_name,
        device_stats_cover_evaluation=since("1.9.0"),
        device_stats_cover_cpu=since("1.7.0"),
    )
