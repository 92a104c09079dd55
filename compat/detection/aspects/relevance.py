"""What the behaviours that many aspects share come to in one fit."""

from __future__ import annotations

from collections.abc import Callable

from compat.detection.aspects.aspect import all_of
from compat.detection.aspects.facts import Facts
from compat.releases import Release

_NOT_HARMLESS = all_of(Release)
_LOGGING_STAGES = ("log_row", "flush_logs")


def _may_stop(fit: Facts) -> bool:
    return fit.may_be_stopped or bool(fit.stoppers)


def _saves_last(fit: Facts) -> bool:
    return any("save_last" in saver.written for saver in fit.savers)


def _has_subclass(fit: Facts) -> bool:
    return any(each.is_subclass for each in (*fit.savers, *fit.stoppers))


# In a first fit, these behaviours count only under their condition, in whichever aspect.
_CONDITIONS: tuple[tuple[Callable[[Facts], object], str], ...] = (
    (lambda fit: fit.training.is_stream, "stream_end validates_at_limit_of_stream"),
    (lambda fit: fit.code.may_abandon_epochs, "validates_after_abandoned_epoch counts_abandoned_batch"),
    (lambda fit: fit.validates_oddly, "last_batch_validation_closes validation_interval_may_be_count"),
    (
        lambda fit: fit.validation.is_limited or fit.validation.is_empty,
        "evaluates_without_batches least_evaluation_batches",
    ),
    (lambda fit: _may_stop(fit) and fit.has_minimum, "waiting_stop_validates"),
    (lambda fit: fit.was_interrupted, "survives_keyboard_interrupt interrupt_skips"),
    (lambda fit: "Timer" in fit.callbacks, "timer_checks_at_start"),
    (lambda fit: fit.is_dev_run, "dev_run_saves"),
    (lambda fit: fit.code.defines("optimizer_step"), "closure_is_passed_by_name optimizer_step_zeroes"),
    (
        lambda fit: fit.is_manual or fit.code.defines("optimizer_step"),
        "unwrapped_step_sites lightning_optimizer_is_default",
    ),
    (lambda fit: fit.code.may_skip_steps, "zeroes_after_skipped_step"),
    (lambda fit: fit.code.defines("on_after_backward"), "after_backward_is_immediate"),
    (
        lambda fit: fit.clips or fit.code.defines("on_before_optimizer_step configure_gradient_clipping"),
        "clips_at_step",
    ),
    (lambda fit: fit.accumulates, "unfreezes_while_accumulating manual_backward_divides"),
    (lambda fit: fit.reruns_closure or fit.accumulates or fit.code.defines("optimizer_step"), "unfreezes_in_closure"),
    (
        lambda fit: fit.code.uses("frequency"),
        "frequencies_restart_each_epoch schedulers_take_turns dict_schedulers_need_validation",
    ),
    (lambda fit: fit.code.uses("frequency total_batch_idx") or fit.may_be_stopped, "counts_stopping_batch"),
    (lambda fit: fit.code.uses("frequency total_batch_idx") or fit.validates_oddly, "total_counts_unfinished_batch"),
    (lambda fit: fit.code.defines("on_before_batch_transfer on_after_batch_transfer"), "examples_pass_batch_hooks"),
    (lambda fit: fit.draws and fit.code.defines("on_fit_start on_pretrain_routine_start"), "summary_callback_hook"),
    (lambda fit: fit.code.mentions("reduce_fx sync_dist_op"), "sums_are_weighted extremes_start_at_zero"),
    (lambda fit: fit.is_parallel, "epoch_values_cover_all_ranks syncs_forked_steps"),
    (lambda fit: not fit.is_full_precision, "summary_follows_precision"),
    (lambda fit: fit.code.uses("lr_scheduler_configs interval frequency"), "manual_schedulers_lose"),
    (lambda fit: fit.truncates, "weighs_whole_batch"),
    (lambda fit: fit.validation.count > 1, "reads_current_loader loader_results"),
    (lambda fit: fit.code.mentions("batch_size"), "batch_size_sticks batch_size_ends_with_steps"),
    (lambda fit: fit.accumulates and fit.validates_oddly, "rows_wait_for_step"),
    (lambda fit: fit.is_manual and "track_grad_norm" in fit.arguments, "grad_norms_go_to"),
    (lambda fit: any(saver.key in ("step", "epoch") for saver in fit.savers), "checkpoint_reads_logged_counters"),
    (_saves_last, "last_file_replaces_unranked last_file_keeps_schedule saves_last_when_training_ends"),
    (_has_subclass, "monitor_methods save_checkpoint_asks_whether_due"),
)
_ONLY_IF = {name: condition for condition, names in _CONDITIONS for name in names.split()}


def values(release: Release, fit: Facts, names: str) -> list[object]:
    """The values of those behaviours, without what this fit cannot meet."""
    return [_value(release, fit, name) for name in names.split()]


def everything(release: Release, fit: Facts) -> list[object]:
    """The effect of a circumstance in which any difference may show."""
    return values(release, fit, _NOT_HARMLESS)


def _value(release: Release, fit: Facts, name: str) -> object:
    value = getattr(release, name)
    if name in _ONLY_IF and not _ONLY_IF[name](fit) and not (fit.goes_on or fit.is_tuned or fit.follows_other_calls):
        return None
    if name == "after_batch":
        return [stage for stage in value if stage not in _LOGGING_STAGES]
    if name in ("checkpoint_timing_is_chosen", "early_stop_timing_is_chosen") and not fit.goes_on:
        return value if value == "never" or (value == "each_time" and not fit.validates) else "chosen"
    return value
