"""The aspects of getting from a loss to new weights: accumulation, clipping, optimizers, schedulers and limits."""

from __future__ import annotations

from compat.detection.aspects.aspect import Aspect, always
from compat.detection.aspects.facts import Facts
from compat.releases import Release

# The behaviours that decide when an epoch ends and when it validates.
TIMING = """
    after_batch after_epoch stream_end validates_at_limit_of_stream last_batch_validation_closes
    validates_after_abandoned_epoch waiting_stop_validates checks_limit_after_batch checks_limits_first
    validation_interval_may_be_count evaluates_without_batches least_evaluation_batches"""
_STEPPING = """
    steps_inside_closure closure_is_passed_by_name optimizer_step_zeroes zeroes_after_skipped_step wraps_optimizers
    lightning_optimizer_zeroes unwrapped_step_sites lightning_optimizer_is_default zeroes_before_backward
    announces_each_backward clips_at_step"""
_STOPPING = """
    drops_stop stop_waits_for_minimum early_stop_delay survives_keyboard_interrupt interrupt_skips
    counts_abandoned_batch counts_stopping_batch timer_checks_at_start verdict_replaces_stop
    total_counts_unfinished_batch"""
_DEV_RUN = """
    fast_dev_run_shortens_training fast_dev_run_only_sets_limits fast_dev_run_sanity_batches fast_dev_run_is_a_count
    fast_dev_run_is_dry fast_dev_run_validates_each_epoch batches_over_limit checks_limit_after_batch"""
_OVERFITTING = """
    overfit_validates_on_training_data overfit_copies_unshuffled_loader overfit_limits overfit_skips_validation
    overfit_unshuffles_own_loaders overfit_replaces_any_sampler overfit_needs_own_loader"""
_GRADIENT_HOOKS = "on_after_backward on_before_zero_grad on_before_backward on_before_optimizer_step"


def _steps_its_own_way(f: Facts) -> bool:
    overrides = f.code.defines("optimizer_step optimizer_zero_grad configure_gradient_clipping")
    return overrides or f.code.acts_in(_GRADIENT_HOOKS) or f.code.uses("grad")


def _has_unusual_steps(f: Facts) -> bool:
    return f.optimizers > 1 or f.is_manual or f.truncates or f.reruns_closure or f.code.may_skip_steps


def step_count(h: Release, f: Facts) -> object:
    """What `global_step` comes to in a training step of this run."""
    counts = h.step_counts
    if counts == "optimizer_steps" and not (f.optimizers > 1 or f.is_manual or f.truncates):
        counts = "windows"
    if counts == "batches" and not f.accumulates:
        counts = "windows"
    has_uneven_windows = f.leaves_batches_over or (f.accumulates and f.may_be_stopped)
    return (
        counts,
        h.training_epoch_end_adds_step and f.code.defines("training_epoch_end"),
        has_uneven_windows and (h.steps_on_leftover_batches, h.stream_end, h.counts_last_step_late),
        f.training.is_stream and (h.stream_end, h.counts_last_step_late),
        f.may_be_stopped and (h.counts_abandoned_batch, h.counts_last_step_late, h.checks_limits_first),
    )


def _windows(h: Release, f: Facts) -> object:
    is_scheduled = len(f.windows) > 1 or f.code.uses("accumulate_grad_batches")
    by_callback = is_scheduled and (h.accumulation_overrides_callbacks, h.first_accumulation_epoch)
    return by_callback, h.accumulation_delay, h.divides_accumulated_loss


ASPECTS = (
    Aspect(
        "whether the batches left over from accumulation get a step",
        lambda f: f.leaves_batches_over,
        "steps_on_leftover_batches stream_end zeroes_before_backward",
        lambda h, f: (
            h.steps_on_leftover_batches,
            f.training.is_stream and (h.stream_end, h.zeroes_before_backward),
        ),
    ),
    Aspect(
        "when accumulation starts, and how it scales the loss",
        lambda f: f.accumulates,
        """first_accumulation_epoch accumulation_delay accumulation_overrides_callbacks divides_accumulated_loss
        lists_accumulation_scheduler accumulation_is_set_at""",
        _windows,
    ),
    Aspect(
        "which gradients are clipped, and when",
        lambda f: f.clips,
        "clips_by_last_parameter clips_each_backward clips_each_optimizer_alone",
        lambda h, f: (
            h.clips_by_last_parameter,
            f.accumulates and (h.clips_each_backward == "always" or (f.is_manual and h.clips_each_backward)),
            (f.optimizers > 1 or not f.optimizes_all) and h.clips_each_optimizer_alone,
        ),
    ),
    Aspect(
        "how several optimizers take turns, and whose parameters are frozen meanwhile",
        lambda f: f.optimizers > 1,
        """optimizers_share_step freezes_idle_optimizers unfreezes_idle_optimizers unfreezes_twice_frozen
        unfreezes_in_closure
        unfreezes_while_accumulating frequencies_restart_each_epoch schedulers_take_turns turns_need_validation
        counts_stopping_batch""",
    ),
    Aspect(
        "what the Trainer does around manual optimization",
        lambda f: f.is_manual or f.code.uses("automatic_optimization"),
        f"""manual_batch_zeroes manual_backward_skips_override manual_backward_divides follows_optimization_mode
        steps_manual_schedulers manual_schedulers_lose clips_each_backward {_STEPPING}""",
    ),
    Aspect(
        "the order of the step, backward, clipping and zeroing",
        lambda f: _steps_its_own_way(f) or _has_unusual_steps(f) or (f.accumulates and f.may_be_stopped),
        _STEPPING,
    ),
    Aspect(
        "whether the step runs inside the optimizer's closure",
        lambda f: f.has_own_optimizer,
        "steps_inside_closure",
    ),
    Aspect(
        "whether an optimizer that is replaced during the fit is used",
        lambda f: "optimizers" in f.code.hook_words,
        "holds_optimizers notices_new_optimizers",
    ),
    Aspect(
        "how truncated sequences carry their hidden state",
        lambda f: f.truncates or f.code.mentions("truncated_bptt_steps"),
        "module_sets_truncation hiddens_keep_graph_for_backward_override hiddens_follow_each_closure",
    ),
    Aspect(
        "what `training_step_end` hands on",
        lambda f: f.code.defines("training_step_end validation_step_end"),
        "step_end_may_return_none",
    ),
    Aspect(
        "in which epoch a scheduler changes the learning rate",
        lambda f: "epoch" in f.schedulers,
        "schedulers_get_epoch schedulers_step_first schedulers_listed_bare first_epoch",
        lambda h, f: (h.schedulers_get_epoch, h.schedulers_step_first, "periodic" in f.schedulers and h.first_epoch),
    ),
    Aspect(
        "whether a scheduler steps in an epoch that does not end with a validation",
        lambda f: "epoch" in f.schedulers and not f.has_regular_epochs,
        """schedulers_follow_epoch schedulers_without_closing_validation schedulers_step_in_batch
        last_batch_validation_closes max_steps_skips_epoch_schedulers cut_epoch_steps_plateau""",
        lambda h, f: (
            (f.validates_oddly or f.training.is_stream or f.may_be_stopped or f.validation.is_empty)
            and (h.schedulers_follow_epoch, h.schedulers_without_closing_validation, h.schedulers_step_in_batch),
            f.validates_oddly and h.last_batch_validation_closes,
            (f.training.is_stream or f.may_be_stopped) and (h.stream_end, h.cut_epoch_steps_plateau),
        ),
    ),
    Aspect(
        "whether an epoch counts as unvalidated before the validation data is loaded",
        lambda f: f.validates and f.reloads and not f.checks_sanity,
        "schedulers_without_closing_validation loads_validation_up_front",
    ),
    Aspect(
        "how often a scheduler steps under accumulation",
        lambda f: "step" in f.schedulers and f.accumulates,
        "step_schedulers_ignore_accumulation",
    ),
    Aspect(
        "whether `trainer.lr_schedulers` gives the schedulers or copies of them",
        lambda f: f.schedulers and f.code.uses("lr_schedulers"),
        "lists_copies_of_schedulers",
    ),
    Aspect(
        "how schedulers are configured",
        lambda f: f.schedulers and f.code.uses("reduce_on_plateau"),
        "plateau_may_be_declared",
    ),
    Aspect(
        "what `max_steps` and `min_steps` count",
        lambda f: f.has_step_limit or "min_steps" in f.arguments,
        "step_counts training_epoch_end_adds_step counts_last_step_late max_steps_must_be_hit",
        step_count,
    ),
    Aspect(
        "how long a fit lasts without `max_epochs`",
        always,
        "epoch_limits_yield_to_steps minus_one_is_no_limit",
        lambda h, f: (
            f.epochs >= 1000
            and "max_epochs" not in f.arguments
            and (h.epoch_limits_yield_to_steps, h.minus_one_is_no_limit),
            f.has_limit_of_minus_one and h.minus_one_is_no_limit,
        ),
    ),
    Aspect(
        "how many batches a limited epoch has",
        lambda f: f.training.is_limited,
        """batches_over_limit limit_of_zero_skips_training limits_loaders_without_length
        training_stream_ignores_share training_limit_may_exceed_loader empty_epoch_skips_fit allows_empty_loaders""",
        lambda h, f: (
            h.batches_over_limit,
            h.training_limit_may_exceed_loader,
            f.training.is_stream and (h.limits_loaders_without_length, h.training_stream_ignores_share),
            f.training.is_empty
            and (h.limit_of_zero_skips_training, h.empty_epoch_skips_fit, h.checks_limit_after_batch),
        ),
    ),
    Aspect("when a fit that is told to stop does so", lambda f: f.may_be_stopped, f"{_STOPPING} {TIMING}"),
    Aspect(
        "what StopIteration from a step ends",
        lambda f: (f.code.mentions("StopIteration") or f.code.uses("next")) and (f.optimizers > 1 or f.truncates),
        "stop_iteration_ends_loop stop_iteration_skips_later_splits total_counts_unfinished_batch",
    ),
    Aspect("what `fast_dev_run` runs", lambda f: f.is_dev_run, f"{_DEV_RUN} {TIMING}"),
    Aspect("which batches `overfit_batches` takes", lambda f: f.overfits, _OVERFITTING),
    Aspect(
        "how several training loaders are combined",
        lambda f: f.training.count != 1,
        "combines_training_loaders cycled_streams_end stream_end",
    ),
    Aspect(
        "whether the sampler is told the epoch",
        lambda f: f.training.takes_epoch or f.validation.takes_epoch,
        "sets_distributed_sampler_epoch always_sets_sampler_epoch sets_every_sampler_epoch first_epoch",
    ),
    Aspect(
        "whether parts in eval mode are put in train mode",
        lambda f: f.starts_in_eval_mode or f.code.uses("eval freeze"),
        "starts_in_train_mode freezing_sets_mode",
        lambda h, f: (
            h.starts_in_train_mode,
            f.code.mentions("freeze unfreeze") and h.freezing_sets_mode,
            f.code.acts_in("on_train_start") and h.checks_limits_first,
        ),
    ),
)
