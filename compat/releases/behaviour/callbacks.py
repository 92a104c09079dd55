"""The callbacks beside the two monitors, and how a Trainer lists them."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Callbacks:
    #: A callback given as `checkpoint_callback=` only counted as true, so the default one was used.
    ignores_given_checkpoint: bool = since("1.5.0")
    #: which lost the run's weights, so it is not reproduced
    given_checkpoint_turned_saving_off: bool = between("1.3.0", "1.4.0")
    checkpoints_go_last: bool = since("1.2.0")
    #: before, `enable_progress_bar=False` left a bar in `callbacks` to run as any other
    refuses_unwanted_bar: bool = since("1.6.0", harmless=True)
    #: for each loader
    dev_run_bar_counts_one_batch: bool = before("0.9.0", harmless=True)
    #: and one in `callbacks` takes the place of the Trainer's own
    lists_accumulation_scheduler: bool = since("1.5.0")
    accumulation_is_set_at: Literal["on_epoch_start", "on_train_epoch_start"] = changes(
        "on_epoch_start", {"1.2.0": "on_train_epoch_start"}
    )
    bad_schedule_is_misconfiguration: bool = since("1.5.0", harmless=True)
    #: Where a callback that changes the module before training does so.
    prepares_module_at: Literal["on_before_accelerator_backend_setup", "setup"] = changes(
        "on_before_accelerator_backend_setup", {"1.6.0": "setup"}
    )
    #: LearningRateMonitor before, by the names that were taken
    rates_are_numbered_by_class: bool = since("1.3.5", case="v1_learning_rate_monitor", harmless=True)
    rates_use_group_names: bool = since("1.4.0", harmless=True)
    rates_need_scheduler: bool = before("1.5.0", harmless=True)
    momentum_suffix_goes_last: bool = since("1.5.0", harmless=True)
    dev_run_logs_step_rates: bool = since("1.1.3", harmless=True)
    #: StochasticWeightAveraging that of the last parameter group, or the first of `swa_lrs`
    averaging_has_one_rate: bool = before("1.4.0", case="v1_weight_averaging")
    averaging_uses_given_function: bool = since("1.6.0")
    #: in the epoch for batch norm; later that is one batch longer than the epoch
    averaging_closes_last_window: bool = before("1.3.0")
    averaging_is_resumable: bool = since("1.7.2")
    #: so batch norm keeps its reset statistics
    averaging_zeroes_momentum: bool = between("1.7.0", "1.8.0")
    #: in `on_train_end`, `current_epoch` is one past the last
    epoch_count_leads_at_end: bool = since("1.6.0")
    timer_checks_at_start: bool = since("1.6.0")
    #: a layer's own parameters, if it also has children
    finetuning_skips_parents: bool = before("1.3.0", case="v1_finetuning")
    finetuning_freezes_statistics: bool = since("1.8.0")
    #: its state arrives after `on_fit_start`
    finetuning_resumes_after_start: bool = before("1.4.0")
    #: before, only with several processes
    predictions_always_have_indices: bool = since("1.5.0", harmless=True)
    gpu_field_name: str = changes(
        "gpu_id: {gpu}/{field} ({unit})", {"1.4.0": "device_id: {gpu}/{field} ({unit})"}, harmless=True
    )
    device_stats_name: str = changes(
        "{hook}.{name}",
        {"1.6.0": "{hook}{separator}{name}", "1.7.0": "{callback}.{hook}{separator}{name}"},
        harmless=True,
    )
    device_stats_cover_evaluation: bool = since("1.9.0", harmless=True)
    device_stats_cover_cpu: bool = since("1.7.0", harmless=True)
