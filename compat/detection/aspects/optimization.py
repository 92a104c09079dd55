"""The aspects of getting from a loss to new weights: accumulation, clipping, optimizers, schedulers and limits."""

from __future__ import annotations

from compat.detection.aspects.aspect import Aspect, all_of, always
from compat.detection.aspects.facts import Facts
from compat.releases import Release
from compat.releases.behaviour.limits import FastDevRun, Overfitting
from compat.releases.behaviour.optimization import ManualOptimization, SeveralOptimizers, Truncation

# The behaviours that decide when an epoch ends and when it validates.
TIMING = """
    after_batch after_epoch stream_end validates_at_limit_of_stream last_batch_validation_closes
    validates_after_abandoned_epoch waiting_stop_validates checks_limit_after_batch checks_limits_first
    validation_interval_may_be_count evaluates_without_batches least_evaluation_batches"""
_STEPPING = """
    steps_inside_closure closure_is_passed_by_name optimizer_step_zeroes zeroes_after_skipped_step wraps_optimizers
    lightning_optimizer_zeroes unwrapped_step_sites lightning_optimizer_is_default zeroes_before_backward
    after_backward_is_immediate clips_at_step"""
_STOPPING = """
    resets_should_stop stop_waits_for_minimum early_stop_delay survives_keyboard_interrupt interrupt_skips
    counts_abandoned_batch counts_stopping_batch timer_checks_at_start early_stop_cancels_other_stops
    total_counts_unfinished_batch"""
_GRADIENT_HOOKS = "on_after_backward on_before_zero_grad on_before_backward on_before_optimizer_step"


def _steps_its_own_way(fit: Facts) -> bool:
    overrides = fit.code.defines("optimizer_step optimizer_zero_grad configure_gradient_clipping")
    return overrides or fit.code.acts_in(_GRADIENT_HOOKS) or fit.code.uses("grad")


def _has_unusual_steps(fit: Facts) -> bool:
    return fit.optimizers > 1 or fit.is_manual or fit.truncates or fit.reruns_closure or fit.code.may_skip_steps


def step_count(release: Release, fit: Facts) -> object:
    """What `global_step` comes to in a training step of this fit."""
    counts = release.step_counts
    if counts == "optimizer_steps" and not (fit.optimizers > 1 or fit.is_manual or fit.truncates):
        counts = "accumulated_steps"
    if counts == "batches" and not fit.accumulates:
        counts = "accumulated_steps"
    has_uneven_windows = fit.leaves_batches_over or (fit.accumulates and fit.may_be_stopped)
    return (
        counts,
        release.training_epoch_end_adds_step and fit.code.defines("training_epoch_end"),
        has_uneven_windows and (release.steps_on_leftover_batches, release.stream_end, release.counts_last_step_late),
        fit.training.is_stream and (release.stream_end, release.counts_last_step_late),
        fit.may_be_stopped
        and (release.counts_abandoned_batch, release.counts_last_step_late, release.checks_limits_first),
    )


def _windows(release: Release, fit: Facts) -> object:
    is_scheduled = len(fit.windows) > 1 or fit.code.uses("accumulate_grad_batches")
    by_callback = is_scheduled and (release.accumulation_overrides_callbacks, release.first_accumulation_epoch)
    return by_callback, release.accumulation_delay, release.divides_accumulated_loss


ASPECTS = (
    Aspect(
        "whether the batches left over from accumulation get a step",
        lambda fit: fit.leaves_batches_over,
        "steps_on_leftover_batches stream_end zeroes_before_backward",
        lambda release, fit: (
            release.steps_on_leftover_batches,
            fit.training.is_stream and (release.stream_end, release.zeroes_before_backward),
        ),
    ),
    Aspect(
        "when accumulation starts, and how it scales the loss",
        lambda fit: fit.accumulates,
        """first_accumulation_epoch accumulation_delay accumulation_overrides_callbacks divides_accumulated_loss
        lists_accumulation_scheduler training_epoch_start_hook""",
        _windows,
    ),
    Aspect(
        "which gradients are clipped, and when",
        lambda fit: fit.clips,
        "clips_by_last_parameter clips_each_backward clips_each_optimizer_alone",
        lambda release, fit: (
            release.clips_by_last_parameter,
            fit.accumulates
            and (release.clips_each_backward == "always" or (fit.is_manual and release.clips_each_backward)),
            (fit.optimizers > 1 or not fit.optimizes_all) and release.clips_each_optimizer_alone,
        ),
    ),
    Aspect(
        "how several optimizers take turns, and whose parameters are frozen meanwhile",
        lambda fit: fit.optimizers > 1,
        f"{all_of(SeveralOptimizers)} schedulers_take_turns dict_schedulers_need_validation counts_stopping_batch",
    ),
    Aspect(
        "what the Trainer does around manual optimization",
        lambda fit: fit.is_manual or fit.code.uses("automatic_optimization"),
        f"{all_of(ManualOptimization)} steps_manual_schedulers manual_schedulers_lose clips_each_backward {_STEPPING}",
    ),
    Aspect(
        "the order of the step, backward, clipping and zeroing",
        lambda fit: _steps_its_own_way(fit) or _has_unusual_steps(fit) or (fit.accumulates and fit.may_be_stopped),
        _STEPPING,
    ),
    Aspect(
        "whether the step runs inside the optimizer's closure",
        lambda fit: fit.has_own_optimizer,
        "steps_inside_closure",
    ),
    Aspect(
        "whether an optimizer that is replaced during the fit is used",
        lambda fit: "optimizers" in fit.code.hook_words,
        "holds_optimizers notices_new_optimizers picks_optimizers_before_batch_start",
    ),
    Aspect(
        "whether optimizers that are configured again during the fit are used",
        lambda fit: fit.code.mentions("setup_optimizers init_optimizers"),
        "accelerator_holds_optimizers init_optimizers_renews_held_ones",
    ),
    Aspect(
        "what the loop's internals do for a script that uses them",
        lambda fit: fit.code.mentions("fit_loop call_hook"),
        "loops_hold_counters call_hook_calls_any_method",
    ),
    Aspect(
        "how truncated sequences carry their hidden state",
        lambda fit: fit.truncates or fit.code.mentions("truncated_bptt_steps"),
        all_of(Truncation),
    ),
    Aspect(
        "what happens to the result of `training_step_end`",
        lambda fit: fit.code.defines("training_step_end validation_step_end"),
        "step_end_may_return_none",
    ),
    Aspect(
        "in which epoch a scheduler changes the learning rate",
        lambda fit: "epoch" in fit.schedulers,
        "schedulers_get_epoch schedulers_step_first schedulers_listed_bare first_epoch",
        lambda release, fit: (
            release.schedulers_get_epoch,
            release.schedulers_step_first,
            "periodic" in fit.schedulers and release.first_epoch,
        ),
    ),
    Aspect(
        "whether a scheduler steps in an epoch that does not end with a validation",
        lambda fit: "epoch" in fit.schedulers and not fit.has_regular_epochs,
        """schedulers_follow_epoch schedulers_without_closing_validation schedulers_step_in_batch
        last_batch_validation_closes max_steps_skips_epoch_schedulers stopped_epoch_steps_plateau""",
        lambda release, fit: (
            (fit.validates_oddly or fit.training.is_stream or fit.may_be_stopped or fit.validation.is_empty)
            and (
                release.schedulers_follow_epoch,
                release.schedulers_without_closing_validation,
                release.schedulers_step_in_batch,
            ),
            fit.validates_oddly and release.last_batch_validation_closes,
            (fit.training.is_stream or fit.may_be_stopped)
            and (release.stream_end, release.stopped_epoch_steps_plateau),
        ),
    ),
    Aspect(
        "how schedulers step in an epoch before the validation data is first loaded",
        lambda fit: fit.validates and fit.reloads and not fit.checks_sanity,
        "schedulers_without_closing_validation loads_validation_up_front",
    ),
    Aspect(
        "how often a scheduler steps under accumulation",
        lambda fit: "step" in fit.schedulers and fit.accumulates,
        "step_schedulers_ignore_accumulation",
    ),
    Aspect(
        "whether `trainer.lr_schedulers` gives the schedulers or copies of them",
        lambda fit: fit.schedulers and fit.code.uses("lr_schedulers"),
        "lists_copies_of_schedulers",
    ),
    Aspect(
        "how schedulers are configured",
        lambda fit: fit.schedulers and fit.code.uses("reduce_on_plateau"),
        "plateau_may_be_declared",
    ),
    Aspect(
        "what `max_steps` and `min_steps` count",
        lambda fit: fit.has_step_limit or "min_steps" in fit.arguments,
        "step_counts training_epoch_end_adds_step counts_last_step_late max_steps_must_be_hit",
        step_count,
    ),
    Aspect(
        "how long a fit lasts without `max_epochs`",
        always,
        "epoch_limits_yield_to_steps minus_one_is_no_limit",
        lambda release, fit: (
            fit.epochs >= 1000
            and "max_epochs" not in fit.arguments
            and (release.epoch_limits_yield_to_steps, release.minus_one_is_no_limit),
            fit.has_limit_of_minus_one and release.minus_one_is_no_limit,
        ),
    ),
    Aspect(
        "how many batches an epoch has under a limit such as `limit_train_batches`",
        lambda fit: fit.training.is_limited,
        """batches_over_limit limit_of_zero_skips_training limits_loaders_without_length
        training_stream_ignores_share training_limit_may_exceed_loader empty_epoch_skips_fit allows_empty_loaders""",
        lambda release, fit: (
            release.batches_over_limit,
            release.training_limit_may_exceed_loader,
            fit.training.is_stream and (release.limits_loaders_without_length, release.training_stream_ignores_share),
            fit.training.is_empty
            and (release.limit_of_zero_skips_training, release.empty_epoch_skips_fit, release.checks_limit_after_batch),
        ),
    ),
    Aspect("when a fit that is told to stop does so", lambda fit: fit.may_be_stopped, f"{_STOPPING} {TIMING}"),
    Aspect(
        "which loop ends when a step raises StopIteration",
        lambda fit: (
            (fit.code.mentions("StopIteration") or fit.code.uses("next")) and (fit.optimizers > 1 or fit.truncates)
        ),
        "stop_iteration_ends_loop stop_iteration_skips_later_splits total_counts_unfinished_batch",
    ),
    Aspect("what `fast_dev_run` runs", lambda fit: fit.is_dev_run, f"{all_of(FastDevRun)} batches_over_limit {TIMING}"),
    Aspect("which batches `overfit_batches` takes", lambda fit: fit.overfits, all_of(Overfitting)),
    Aspect(
        "how several training loaders are combined",
        lambda fit: fit.training.count != 1,
        "combines_training_loaders cycled_streams_end stream_end",
    ),
    Aspect(
        "whether the sampler's `set_epoch` is called",
        lambda fit: fit.training.takes_epoch or fit.validation.takes_epoch,
        "sets_distributed_sampler_epoch always_sets_sampler_epoch sets_every_sampler_epoch first_epoch",
    ),
    Aspect(
        "whether submodules in eval mode are put in train mode",
        lambda fit: fit.starts_in_eval_mode or fit.code.uses("eval freeze"),
        "starts_in_train_mode freezing_sets_mode",
        lambda release, fit: (
            release.starts_in_train_mode,
            fit.code.mentions("freeze unfreeze") and release.freezing_sets_mode,
            fit.code.acts_in("on_train_start") and release.checks_limits_first,
        ),
    ),
)
