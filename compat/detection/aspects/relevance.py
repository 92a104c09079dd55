"""What the behaviours that many aspects share come to in one run."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from compat.detection.aspects.facts import Facts
from compat.releases import Release

_LOGGING_STAGES = ("log_row", "flush_logs")


def _may_stop(f: Facts) -> bool:
    return f.may_be_stopped or bool(f.stoppers)


def _saves_last(f: Facts) -> bool:
    return any("save_last" in saver.written for saver in f.savers)


def _has_subclass(f: Facts) -> bool:
    return any(each.is_subclass for each in (*f.savers, *f.stoppers))


_CONDITIONS: tuple[tuple[Callable[[Facts], object], str], ...] = (
    (lambda f: f.training.is_stream, "stream_end validates_at_limit_of_stream"),
    (lambda f: f.code.may_abandon_epochs, "validates_after_abandoned_epoch counts_abandoned_batch"),
    (lambda f: f.validates_oddly, "last_batch_validation_closes validation_interval_may_be_count"),
    (lambda f: f.validation.is_limited or f.validation.is_empty, "evaluates_without_batches least_evaluation_batches"),
    (lambda f: _may_stop(f) and f.has_minimum, "waiting_stop_validates"),
    (lambda f: f.was_interrupted, "survives_keyboard_interrupt interrupt_skips"),
    (lambda f: "Timer" in f.callbacks, "timer_checks_at_start"),
    (lambda f: f.is_dev_run, "dev_run_saves"),
    (lambda f: f.code.defines("optimizer_step"), "closure_is_passed_by_name optimizer_step_zeroes"),
    (lambda f: f.is_manual or f.code.defines("optimizer_step"), "unwrapped_step_sites lightning_optimizer_is_default"),
    (lambda f: f.code.may_skip_steps, "zeroes_after_skipped_step"),
    (lambda f: f.code.defines("on_after_backward"), "announces_each_backward"),
    (lambda f: f.clips or f.code.defines("on_before_optimizer_step configure_gradient_clipping"), "clips_at_step"),
    (lambda f: f.accumulates, "unfreezes_while_accumulating manual_backward_divides"),
    (lambda f: f.reruns_closure or f.accumulates or f.code.defines("optimizer_step"), "unfreezes_in_closure"),
    (lambda f: f.code.uses("frequency"), "frequencies_restart_each_epoch schedulers_take_turns turns_need_validation"),
    (lambda f: f.code.uses("frequency total_batch_idx") or f.may_be_stopped, "counts_stopping_batch"),
    (lambda f: f.code.uses("frequency total_batch_idx") or f.validates_oddly, "total_counts_unfinished_batch"),
    (lambda f: f.code.defines("on_before_batch_transfer on_after_batch_transfer"), "examples_pass_batch_hooks"),
    (lambda f: f.draws and f.code.defines("on_fit_start on_pretrain_routine_start"), "summary_callback_hook"),
    (lambda f: f.code.mentions("reduce_fx sync_dist_op"), "sums_are_weighted extremes_start_at_zero"),
    (lambda f: f.is_parallel, "epoch_values_cover_all_ranks syncs_forked_steps"),
    (lambda f: not f.is_full_precision, "summary_follows_precision"),
    (lambda f: f.code.uses("lr_scheduler_configs interval frequency"), "manual_schedulers_lose"),
    (lambda f: f.truncates, "weighs_whole_batch"),
    (lambda f: f.validation.count > 1, "reads_current_loader loader_results"),
    (lambda f: f.code.mentions("batch_size"), "batch_size_sticks batch_size_ends_with_steps"),
    (_saves_last, "last_file_replaces_unranked last_file_keeps_schedule saves_last_when_training_ends"),
    (_has_subclass, "monitor_methods saving_asks_whether_due"),
)
_ONLY_IF = {name: condition for condition, names in _CONDITIONS for name in names.split()}


def values(h: Release, f: Facts, names: str | Iterable[str]) -> list[object]:
    """Those of the behaviours, without what this run cannot meet."""
    return [_value(h, f, name) for name in (names.split() if isinstance(names, str) else names)]


def _value(h: Release, f: Facts, name: str) -> object:
    value = getattr(h, name)
    if name in _ONLY_IF and not _ONLY_IF[name](f) and not (f.goes_on or f.is_tuned or f.follows_other_calls):
        return None
    if name == "after_batch":
        return [stage for stage in value if stage not in _LOGGING_STAGES]
    if name in ("checkpoint_timing_is_chosen", "early_stop_timing_is_chosen") and not f.goes_on:
        return value if value == "never" or (value == "each_time" and not f.validates) else "chosen"
    return value
