"""The aspects of following a metric: checkpoints, early stopping and schedulers on a plateau."""

from __future__ import annotations

from compat.detection.aspects.aspect import Aspect, always
from compat.detection.aspects.facts import Facts, Monitor
from compat.detection.aspects.optimization import TIMING, step_count
from compat.detection.aspects.relevance import values
from compat.releases import Release

OUTPUTS = """
    epoch_end_items training_outputs outputs_always_hold_loss hooks_get_every_output outputs_repeat_the_last
    untrained_batch_leaves_item manual_outputs_keep_slots"""
_SAVING = f"""
    last_file_replaces_unranked saving_asks_whether_due last_file_keeps_schedule saves_last_when_training_ends
    name_supplies_monitor dev_run_saves epoch_end_sees_next_step
    only_files_mark_a_step missing_monitor_waits_for_validation
    checkpoints_without_validation checkpoints_when_training_ends checkpoints_untrained_fit
    checkpoint_period_counts monitor_calls has_v1_monitors checkpoint_timing_is_chosen
    monitor_timing_heeds_validation_period monitor_methods
    step_is_counted_late first_epoch counts_last_step_late {TIMING}"""
_EARLY_STOPPING = """
    early_stop_delay early_stop_hook early_stop_needs_validation early_stop_checks_sanity monitor_calls
    early_stop_has_criteria early_stop_falls_back_on_training"""
_UNUSUAL_STOPPING = f"""
    early_stop_on_training early_stop_timing_is_chosen early_stop_defaults_to_epoch_end
    monitor_timing_heeds_validation_period
    stop_waits_for_minimum verdict_replaces_stop drops_stop monitor_methods has_v1_monitors {TIMING}"""
_RETURNED_DICTS = """
    bar_key aliases reads_logging_keys returned_dicts_reach_callbacks step_outputs_are_results monitors_read_the_bar
    evaluation_result_is_the_bar callback_metrics_hold_log_and_bar callback_metrics_are_replaced early_callback_metrics
    lone_loader_has_one_result evaluation_monitor_prefix monitors_follow_results plain_outputs_use_self_log"""
_METRIC_OBJECTS = """
    computes_copies_of_metric_objects sanity_stays_in_metric_objects evaluation_computes hook_log_counts
    metric_copies_share_state"""
_LOGGING = f"""
    fork_names forked_name_holds callbacks_see training_batch_weight logged_metrics_are_floats running_loss_steps
    callback_metrics_are_floats callback_metrics_precede_batch_end running_loss_is_a_list running_loss_stays_divided
    bar_loss_name hooks_that_log_steps hook_log_outlives_epoch sums_are_weighted extremes_start_at_zero
    opening_hooks_lag
    log_copies_float32 weighs_whole_batch epoch_values_cover_all_ranks clears_metrics unheard_hooks sync_copies_value
    drops_zero_monitors epoch_value_is_last_optimizers epoch_end_inherits_abandoned_logs
    row_has_last_optimizer callbacks_lose_epoch logs_in_float32 syncs_forked_steps optimizer_hooks_log_as_step
    batch_size_ends_with_steps reads_current_loader loader_results remembers_added_epoch remembers_last_row_only
    only_epoch_ends_log self_log_needs_plain_output epoch_end_joins_last_batch shows_training_epoch_bar
    closure_reruns_are_logged sanity_fills_callback_metrics naming_fills_callback_metrics after_batch after_epoch
    evaluation_stages hook_log_counts batch_size_sticks hook_log_outlives_evaluation evaluation_computes
    {OUTPUTS} {_RETURNED_DICTS}"""
_READS_METRICS = "callback_metrics logged_metrics progress_bar_metrics progress_bar_dict running_loss tqdm_metrics"
_PLACES_FOR_SCORES = {"validation_step", "validation_epoch_end", "training_step", "training_epoch_end"}
_IMPLIED = ("val_loss", "checkpoint_on")


def _may_log(f: Facts, key: str) -> bool:
    """A name such as `val_loss` is often put together from its parts."""
    is_spelt = key in f.code.words or ("val" in f.code.words and key.removeprefix("val") in f.code.words)
    return key in f.metric_names or is_spelt


def _saver_key(h: Release, f: Facts, saver: Monitor) -> str | None:
    """What the callback would rank by. None if it would keep the latest."""
    if "monitor" in saver.written and saver.key not in (None, *_IMPLIED[1:]):
        return saver.key
    key = h.signatures["ModelCheckpoint"].defaults["monitor"]
    if saver.is_default:
        by_validation = "val_loss" if f.code.defines("validation_step") else "loss"
        rules = {"by_validation": by_validation, "unset": None}
        key = rules.get(h.default_checkpoint_monitor, h.default_checkpoint_monitor)
    implied = h.implied_monitors if h.has_v1_monitors else _IMPLIED
    return key or next((name for name in implied if _may_log(f, name)), None)


def _maximises(h: Release, monitor: Monitor, *, is_saver: bool) -> object:
    key = monitor.key or ""
    if "acc" not in key and not key.startswith("fmeasure"):
        return None
    rule = "names_with_acc" if is_saver or h.has_v1_monitors else h.early_stop_maximises
    return None if "mode" in monitor.written or monitor.is_default else h.monitors_guess_mode and rule


def _ranking(h: Release, f: Facts) -> object:
    def of(saver: Monitor) -> object:
        key = _saver_key(h, f, saver)
        is_heeded = (
            h.default_checkpoint_yields
            if saver.is_listed
            else (not h.ignores_given_checkpoint and not h.given_checkpoint_turned_saving_off)
        )
        ranks = key and (h.checkpoints_are_ranked, h.nan_is_the_worst_score, _maximises(h, saver, is_saver=True))
        return key, ranks, saver.is_default or is_heeded

    is_unsaid = f.arguments.isdisjoint({"checkpoint_callback", "enable_checkpointing"})
    by_default = h.signatures["Trainer"].defaults["checkpoint_callback"] or h.has_v1_monitors
    return [*map(of, f.savers)], is_unsaid and bool(by_default), "checkpoint_callback" in h.none_means_default


def _saves_at_odd_moments(f: Facts) -> bool:
    """Otherwise each release offers the weights of each epoch's end, or leaves the final ones."""
    h = f.release
    keeps_latest = all(_saver_key(h, f, saver) is None for saver in f.savers)
    ends_well = not (f.validates_oddly or f.may_be_stopped or f.is_dev_run or f.training.is_stream)
    is_regular = ends_well if keeps_latest else f.has_regular_epochs and f.validates
    return bool(f.savers) and not (is_regular and all(saver.is_plain for saver in f.savers))


def _stopping(h: Release, f: Facts) -> object:
    defaults = h.signatures["EarlyStopping"].defaults

    def of(stopper: Monitor) -> object:
        left = [defaults[name] for name in ("patience", "monitor") if name not in stopper.written]
        return left, stopper.is_default and h.default_early_stop_monitor, _maximises(h, stopper, is_saver=False)

    is_unasked = "early_stop_callback" not in f.arguments and h.signatures["Trainer"].defaults["early_stop_callback"]
    own = f.stoppers and (values(h, f, _EARLY_STOPPING), "count_patience" in h.after_batch, [*map(of, f.stoppers)])
    return bool(is_unasked), own


def _stops_oddly(f: Facts) -> bool:
    is_plain = all(each.is_plain and _is_from_validation(f, each.key) for each in f.stoppers)
    return bool(f.stoppers) and not (len(f.stoppers) == 1 and is_plain and f.has_regular_epochs and not f.has_minimum)


def _keys(f: Facts) -> list[str | None]:
    savers = filter(None, (_saver_key(f.release, f, saver) for saver in f.savers))
    return [*savers, *(stopper.key for stopper in f.stoppers), *f.plateau_keys]


def follows_scores(f: Facts) -> bool:
    return bool(_keys(f)) or f.code.uses(_READS_METRICS)


def _is_from_validation(f: Facts, key: str | None) -> bool:
    """By its name, which training would not use."""
    name = (key or "").lower()
    return f.validates and ("val" in name or "dev" in name) and key in f.metric_names and "_step" not in name


def _logs_unusually(f: Facts) -> bool:
    has_options = f.code.mentions("reduce_fx sync_dist_op add_dataloader_idx EvalResult TrainResult")
    logs_elsewhere = not f.code.logging_hooks <= _PLACES_FOR_SCORES | {"test_step", "test_epoch_end"}
    is_plain = all(_is_from_validation(f, key) for key in _keys(f)) and not f.code.uses(_READS_METRICS)
    is_forked_early = f.code.mentions("on_step") and not f.release.logs_by_hook
    has_several = f.validation.count > 1 or f.is_parallel or f.truncates
    return follows_scores(f) and (has_options or logs_elsewhere or has_several or not is_plain or is_forked_early)


def _returns_scores(f: Facts) -> bool:
    last = next(filter(f.code.defines, ("validation_epoch_end", "validation_end", "validation_step")), None)
    return follows_scores(f) and (last in f.code.returning_hooks or not f.code.logging_hooks)


ASPECTS = (
    Aspect(
        "whether there is early stopping, and when it ends the fit",
        always,
        f"{_EARLY_STOPPING} default_early_stop_monitor early_stop_maximises monitors_guess_mode",
        _stopping,
    ),
    Aspect("whether there is early stopping, and when it ends the fit", _stops_oddly, _UNUSUAL_STOPPING),
    Aspect(
        "which checkpoint is kept: the latest, or the best by which metric",
        always,
        """default_checkpoint_monitor implied_monitors default_checkpoint_yields ignores_given_checkpoint
        checkpoints_are_ranked nan_is_the_worst_score none_means_default checkpoint_requires_monitor
        given_checkpoint_turned_saving_off""",
        _ranking,
    ),
    Aspect("when checkpoints are saved", _saves_at_odd_moments, _SAVING),
    Aspect(
        "when checkpoints are saved",
        lambda f: any("every_n_train_steps" in saver.written for saver in f.savers),
        "step_counts",
        step_count,
    ),
    Aspect(
        "when validation runs",
        lambda f: f.validates and "val_check_interval" not in f.arguments,
        "signatures",
        lambda h, f: h.signatures["Trainer"].defaults["val_check_interval"] or 1.0,
    ),
    Aspect(
        "when a scheduler on a plateau steps, and what it follows",
        lambda f: f.plateau_keys,
        "plateau_monitor",
    ),
    Aspect(
        "when a scheduler on a plateau steps, and what it follows",
        lambda f: f.plateau_keys and not (f.has_regular_epochs and f.validates and "step" not in f.schedulers),
        f"cut_epoch_steps_plateau schedulers_step_in_batch sanity_fills_callback_metrics {TIMING}",
    ),
    Aspect(
        "how the monitored metric is averaged over batches",
        lambda f: follows_scores(f) and f.code.logging_hooks,
        """evaluation_batch_weight partial_means_are_plain logs_by_hook logs_last_evaluation_batch batch_size_sticks
        hook_log_outlives_evaluation""",
        lambda h, f: (
            (h.evaluation_batch_weight, h.partial_means_are_plain, h.logs_by_hook),
            f.code.mentions("batch_size") and h.batch_size_sticks,
            f.validation.count > 1 and h.hook_log_outlives_evaluation,
        ),
    ),
    Aspect(
        "which logged value a monitor sees",
        lambda f: any(f"{key}_epoch" in f.metric_names or f"{key}".endswith("_epoch") for key in _keys(f)),
        "fork_names forked_name_holds callbacks_see",
    ),
    Aspect("which returned values a monitor sees", _returns_scores, _RETURNED_DICTS),
    Aspect(
        "which batches the monitored metric covers",
        lambda f: follows_scores(f) and (f.validation.is_limited or f.validation.count > 1),
        """evaluation_share_is_pooled evaluation_takes_share least_evaluation_batches limits_loaders_without_length
        epoch_end_follows_each_loader evaluates_without_batches""",
    ),
    Aspect(
        "which batches the monitored metric covers",
        lambda f: f.validation.may_give_none and (follows_scores(f) or f.draws),
        "none_batch_ends_evaluation",
    ),
    Aspect(
        "when metric objects are computed and reset",
        lambda f: follows_scores(f) and f.has_metric_objects,
        _METRIC_OBJECTS,
    ),
    Aspect(
        "which logged value a monitor sees",
        _logs_unusually,
        _LOGGING,
    ),
)
