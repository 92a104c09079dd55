"""The aspects of following a metric: checkpoints, early stopping and schedulers on a plateau."""

from __future__ import annotations

from compat.detection.aspects.aspect import Aspect, all_of, always
from compat.detection.aspects.facts import Facts, Monitor
from compat.detection.aspects.optimization import TIMING, step_count
from compat.releases import Release
from compat.releases.behaviour.checkpoint_timing import CheckpointTiming
from compat.releases.behaviour.early_stopping import EarlyStopping
from compat.releases.behaviour.monitors import looks_maximised

OUTPUTS = """
    epoch_end_items training_outputs outputs_always_hold_loss hooks_get_every_output outputs_repeat_the_last
    untrained_batch_leaves_item manual_outputs_keep_slots"""
_SAVING = f"""
    {all_of(CheckpointTiming)} monitor_calls has_v1_monitors monitor_timing_heeds_validation_period monitor_methods
    first_epoch counts_last_step_late {TIMING}"""
# These come to the same for one plain callback that watches the validation at the end of each whole epoch.
_UNUSUAL_STOPPING = f"""
    early_stop_on_training early_stop_timing_is_chosen early_stop_defaults_to_epoch_end
    early_stop_cancels_other_stops monitor_timing_heeds_validation_period stop_waits_for_minimum resets_should_stop
    monitor_methods has_v1_monitors {TIMING}"""
_STOPPING_DEFAULTS = "default_early_stop_monitor early_stop_maximises monitors_guess_mode"
_ANY_STOPPING = f"{all_of(EarlyStopping, but=f'{_UNUSUAL_STOPPING} {_STOPPING_DEFAULTS}')} monitor_calls"
_RETURNED_DICTS = """
    bar_key aliases reads_logging_keys returned_dicts_reach_callbacks step_outputs_are_results monitors_read_the_bar
    evaluation_result_is_the_bar callback_metrics_hold_log_and_bar callback_metrics_are_replaced early_callback_metrics
    lone_loader_has_one_result evaluation_monitor_prefix monitors_follow_results has_self_log"""
_METRIC_OBJECTS = """
    computes_copies_of_metric_objects sanity_stays_in_metric_objects evaluation_computes self_log_counts
    metric_copies_share_state"""
# These come to the same for a mean that one validation loader's steps or its epoch end log in the usual way.
_UNUSUAL_LOGGING = f"""
    fork_names forked_name_holds callbacks_see training_batch_weight logged_metrics_are_floats running_loss_steps
    callback_metrics_are_floats callback_metrics_precede_batch_end running_loss_is_a_list running_loss_stays_divided
    bar_loss_name hooks_that_log_steps self_log_outlives_epoch sums_are_weighted extremes_start_at_zero
    opening_hooks_lag log_copies_float32 weighs_whole_batch epoch_values_cover_all_ranks hooks_that_lose_logs
    sync_copies_value
    drops_zero_monitors epoch_value_has_last_optimizer epoch_end_inherits_abandoned_logs row_has_last_optimizer
    callbacks_lose_epoch logs_in_float32 syncs_forked_steps optimizer_hooks_log_as_step batch_size_ends_with_steps
    reads_current_loader loader_results logged_metrics_hold_epoch logged_metrics_are_last_row
    self_log_needs_plain_output epoch_end_joins_last_batch shows_training_epoch_bar closure_reruns_are_logged
    sanity_fills_callback_metrics file_names_fill_callback_metrics after_batch after_epoch evaluation_stages
    self_log_counts batch_size_sticks self_log_outlives_evaluation evaluation_computes rows_wait_for_step
    grad_norms_go_to checkpoint_reads_logger_and_bar checkpoint_reads_logged_counters {OUTPUTS} {_RETURNED_DICTS}"""
_STOPS = "whether there is early stopping, and when it ends the fit"
_READS_METRICS = "callback_metrics logged_metrics progress_bar_metrics progress_bar_dict running_loss tqdm_metrics"
_PLACES_FOR_SCORES = {"validation_step", "validation_epoch_end", "training_step", "training_epoch_end"}
_IMPLIED = ("val_loss", "checkpoint_on")


def _may_log(fit: Facts, key: str) -> bool:
    """A name such as `val_loss` is often put together from its parts."""
    is_spelt = key in fit.code.words or ("val" in fit.code.words and key.removeprefix("val") in fit.code.words)
    return key in fit.metric_names or is_spelt


def _saver_key(release: Release, fit: Facts, saver: Monitor) -> str | None:
    """What the callback would rank by. None if it would keep the latest."""
    if "monitor" in saver.written and saver.key not in (None, *_IMPLIED[1:]):
        return saver.key
    key = release.signatures["ModelCheckpoint"].defaults["monitor"]
    if saver.is_default:
        by_validation = "val_loss" if fit.code.defines("validation_step") else "loss"
        rules = {"by_validation": by_validation, "unset": None}
        key = rules.get(release.default_checkpoint_monitor, release.default_checkpoint_monitor)
    implied = release.implied_monitors if release.has_v1_monitors else _IMPLIED
    return key or next((name for name in implied if _may_log(fit, name)), None)


def _maximises(release: Release, monitor: Monitor, *, is_saver: bool) -> object:
    if not looks_maximised(monitor.key or ""):
        return None
    rule = "names_with_acc" if is_saver or release.has_v1_monitors else release.early_stop_maximises
    return None if "mode" in monitor.written or monitor.is_default else release.monitors_guess_mode and rule


def _ranking(release: Release, fit: Facts) -> object:
    def of(saver: Monitor) -> object:
        key = _saver_key(release, fit, saver)
        is_used = release.given_checkpoint_callback in ("used", "refused")
        is_heeded = release.default_checkpoint_yields if saver.is_listed else is_used
        ranks = key and (
            release.checkpoints_are_ranked,
            release.nan_is_the_worst_score,
            _maximises(release, saver, is_saver=True),
        )
        return key, ranks, saver.is_default or is_heeded

    is_unsaid = fit.arguments.isdisjoint({"checkpoint_callback", "enable_checkpointing"})
    by_default = release.signatures["Trainer"].defaults["checkpoint_callback"] or release.has_v1_monitors
    return [*map(of, fit.savers)], is_unsaid and bool(by_default), "checkpoint_callback" in release.none_means_default


def _saves_at_odd_moments(fit: Facts) -> bool:
    """Otherwise each release offers the weights of each epoch's end, or leaves the final ones."""
    keeps_latest = all(_saver_key(fit.release, fit, saver) is None for saver in fit.savers)
    ends_well = not (fit.validates_oddly or fit.may_be_stopped or fit.is_dev_run or fit.training.is_stream)
    is_regular = ends_well if keeps_latest else fit.has_regular_epochs and fit.validates
    return bool(fit.savers) and not (is_regular and all(saver.is_plain for saver in fit.savers))


def _stopping_defaults(release: Release, fit: Facts) -> object:
    defaults = release.signatures["EarlyStopping"].defaults

    def of(stopper: Monitor) -> object:
        left = [defaults[name] for name in ("patience", "monitor") if name not in stopper.written]
        return (
            left,
            stopper.is_default and release.default_early_stop_monitor,
            _maximises(release, stopper, is_saver=False),
        )

    is_unasked = (
        "early_stop_callback" not in fit.arguments and release.signatures["Trainer"].defaults["early_stop_callback"]
    )
    own = fit.stoppers and ("count_patience" in release.after_batch, [*map(of, fit.stoppers)])
    return bool(is_unasked), own


def _stops_oddly(fit: Facts) -> bool:
    is_plain = all(each.is_plain and _is_from_validation(fit, each.key) for each in fit.stoppers)
    return bool(fit.stoppers) and not (
        len(fit.stoppers) == 1 and is_plain and fit.has_regular_epochs and not fit.has_minimum
    )


def _keys(fit: Facts) -> list[str | None]:
    savers = filter(None, (_saver_key(fit.release, fit, saver) for saver in fit.savers))
    return [*savers, *(stopper.key for stopper in fit.stoppers), *fit.plateau_keys]


def follows_scores(fit: Facts) -> bool:
    return bool(_keys(fit)) or fit.code.uses(_READS_METRICS)


def _is_from_validation(fit: Facts, key: str | None) -> bool:
    """By its name, which training would not use."""
    name = (key or "").lower()
    return fit.validates and ("val" in name or "dev" in name) and key in fit.metric_names and "_step" not in name


def _logs_unusually(fit: Facts) -> bool:
    has_options = fit.code.mentions("reduce_fx sync_dist_op add_dataloader_idx EvalResult TrainResult")
    logs_elsewhere = not fit.code.logging_hooks <= _PLACES_FOR_SCORES | {"test_step", "test_epoch_end"}
    is_plain = all(_is_from_validation(fit, key) for key in _keys(fit)) and not fit.code.uses(_READS_METRICS)
    is_forked_early = fit.code.mentions("on_step") and not fit.release.logs_by_hook
    has_several = fit.validation.count > 1 or fit.is_parallel or fit.truncates
    return follows_scores(fit) and (has_options or logs_elsewhere or has_several or not is_plain or is_forked_early)


def _returns_scores(fit: Facts) -> bool:
    last = next(filter(fit.code.defines, ("validation_epoch_end", "validation_end", "validation_step")), None)
    return follows_scores(fit) and (last in fit.code.returning_hooks or not fit.code.logging_hooks)


ASPECTS = (
    Aspect(_STOPS, always, _STOPPING_DEFAULTS, _stopping_defaults),
    Aspect(_STOPS, lambda fit: fit.stoppers, _ANY_STOPPING),
    Aspect(_STOPS, _stops_oddly, _UNUSUAL_STOPPING),
    Aspect(
        "which checkpoint is kept: the latest, or the best by which metric",
        always,
        """default_checkpoint_monitor implied_monitors default_checkpoint_yields given_checkpoint_callback
        checkpoints_are_ranked nan_is_the_worst_score none_means_default checkpoint_requires_monitor""",
        _ranking,
    ),
    Aspect("when checkpoints are saved", _saves_at_odd_moments, _SAVING),
    Aspect(
        "when checkpoints are saved",
        lambda fit: any("every_n_train_steps" in saver.written for saver in fit.savers),
        "step_counts",
        step_count,
    ),
    Aspect(
        "when validation runs",
        lambda fit: fit.validates and "val_check_interval" not in fit.arguments,
        "signatures",
        lambda release, fit: release.signatures["Trainer"].defaults["val_check_interval"] or 1.0,
    ),
    Aspect(
        "when ReduceLROnPlateau steps, and which metric it follows", lambda fit: fit.plateau_keys, "plateau_monitor"
    ),
    Aspect(
        "when ReduceLROnPlateau steps, and which metric it follows",
        lambda fit: (
            fit.plateau_keys and not (fit.has_regular_epochs and fit.validates and "step" not in fit.schedulers)
        ),
        f"stopped_epoch_steps_plateau schedulers_step_in_batch sanity_fills_callback_metrics {TIMING}",
    ),
    Aspect(
        "how the monitored metric is averaged over batches",
        lambda fit: follows_scores(fit) and fit.code.logging_hooks,
        """evaluation_batch_weight partial_means_take_first_weights logs_by_hook logs_last_evaluation_batch
        batch_size_sticks self_log_outlives_evaluation""",
        lambda release, fit: (
            (release.evaluation_batch_weight, release.partial_means_take_first_weights, release.logs_by_hook),
            fit.code.mentions("batch_size") and release.batch_size_sticks,
            fit.validation.count > 1 and release.self_log_outlives_evaluation,
        ),
    ),
    Aspect(
        "which logged value the monitored metric takes",
        lambda fit: any(f"{key}_epoch" in fit.metric_names or f"{key}".endswith("_epoch") for key in _keys(fit)),
        "fork_names forked_name_holds callbacks_see",
    ),
    Aspect("which returned values can be monitored", _returns_scores, _RETURNED_DICTS),
    Aspect(
        "which batches the monitored metric covers",
        lambda fit: follows_scores(fit) and (fit.validation.is_limited or fit.validation.count > 1),
        """evaluation_share_is_pooled evaluation_takes_share least_evaluation_batches limits_loaders_without_length
        epoch_end_follows_each_loader evaluates_without_batches""",
    ),
    Aspect(
        "which batches the monitored metric covers",
        lambda fit: fit.validation.may_give_none and (follows_scores(fit) or fit.draws),
        "none_batch_ends_evaluation",
    ),
    Aspect(
        "when metric objects are computed and reset",
        lambda fit: follows_scores(fit) and fit.has_metric_objects,
        _METRIC_OBJECTS,
    ),
    Aspect("which logged value the monitored metric takes", _logs_unusually, _UNUSUAL_LOGGING),
)
