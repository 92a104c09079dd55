"""The aspects of the project's own hooks: whether and when they are called, and what they find."""

from __future__ import annotations

from collections.abc import Iterator

from compat.detection.aspects.aspect import Aspect, always
from compat.detection.aspects.facts import Facts, Names
from compat.detection.aspects.monitors import OUTPUTS, follows_scores
from compat.detection.aspects.optimization import TIMING, step_count
from compat.detection.aspects.relevance import values
from compat.releases import Release

_ORDER = """
    module_hooks callback_hooks fit_stages evaluation_stages sanity_stages train_batch_end_comes_first
    sanity_check_tells_module_first transfer_hooks ignores_inherited_validation"""
_SANITY = "sanity_is_bounded_by_limit_value sanity_is_bounded_by_loader"
_FIRST_REQUESTS = "loader_requests opening_requests data_loader_decorator"
_FURTHER_REQUESTS = """
    reloads_training reloads_before_evaluation reloads_in loads_training_up_front loads_validation_up_front
    sanity_loads_after_its_hook zero_limit_skips_request"""
_COUNTERS = """
    step_counts counts_last_step_late training_epoch_end_adds_step module_counters_are_copies checks_limits_first
    counts_stopping_batch counts_abandoned_batch"""
_HOOKS_OF_STAGES = {
    "announced_sanity_check": "on_sanity_check_start",
    "repeat_batch_end": "on_batch_end",
    "announce_validation_end": "on_validation_end",
    "optimizers": "configure_optimizers",
}
_EPOCHS_END = "on_epoch_end on_train_epoch_end training_epoch_end on_validation_end on_validation_epoch_end"
_AROUND_SANITY = "on_sanity_check_start on_sanity_check_end"
_TOUCHES_RATES = "param_groups lr_schedulers lr_scheduler_configs get_last_lr"


def sanity_batches(release: Release, fit: Facts) -> object:
    if not fit.checks_sanity:
        return None
    is_left = fit.arguments.isdisjoint({"num_sanity_val_steps", "nb_sanity_val_steps"})
    defaults = release.signatures["Trainer"].defaults
    bounds = release.sanity_is_bounded_by_limit_value, fit.validation.is_limited and release.sanity_is_bounded_by_loader
    return is_left and defaults["num_sanity_val_steps"], bounds


def calls(release: Release, fit: Facts, hooks: Names) -> object:
    """Which of `hooks` the release calls, and in what order among themselves and around the validations."""
    called = {hook for hook in hooks if _is_called(release, hook)}
    names = {hook.removeprefix("Callback.") for hook in called}
    order = [event for event in _events(release, fit) if event in names or event.isupper()]
    ends_epochs = not names.isdisjoint(_EPOCHS_END.split())
    return (
        called,
        order if any(event in names for event in order) else None,
        "on_sanity_check_start" in names and release.sanity_check_tells_module_first,
        any(name.endswith("batch_transfer") for name in names) and release.transfer_hooks,
        ends_epochs and not fit.has_regular_epochs and values(release, fit, TIMING),
    )


def _is_called(release: Release, hook: str) -> bool:
    name = hook.removeprefix("Callback.")
    return name in (release.module_hooks if name == hook else release.callback_hooks)


def _events(release: Release, fit: Facts) -> Iterator[str]:
    """A fit of one batch. The loop's own work is in capitals."""
    for stage in release.fit_stages:
        if stage == "train":
            yield from ["on_train_start"] * release.checks_limits_first
            yield from _epoch(release, fit)
        elif stage.endswith("sanity_check"):
            yield from [_HOOKS_OF_STAGES.get(stage, stage), *_evaluation(release.sanity_stages)] * fit.checks_sanity
        elif stage not in ("on_fit_end", "teardown"):
            yield _HOOKS_OF_STAGES.get(stage, stage)


def _epoch(release: Release, fit: Facts) -> Iterator[str]:
    schedules = ["SCHEDULERS"] * (bool(fit.schedulers) and fit.code.uses(_TOUCHES_RATES))
    yield from ("on_epoch_start", "on_train_epoch_start", "on_batch_start", "on_train_batch_start", "STEP")
    yield from schedules * release.schedulers_step_in_batch
    yield from ("on_train_batch_end", "on_batch_end")[:: 1 if release.train_batch_end_comes_first else -1]
    for stage in (*release.after_batch, *release.after_epoch):
        if stage in ("validate", "validate_at_end"):
            yield from _evaluation(release.evaluation_stages) * fit.validates
        elif stage.endswith("schedulers"):
            yield from schedules
        else:
            yield "training_epoch_end" if stage == "epoch_end" else _HOOKS_OF_STAGES.get(stage, stage)


def _evaluation(stages: tuple[str, ...]) -> list[str]:
    named = {"batches": "VALIDATION", "epoch_end": "validation_epoch_end"}
    return [named.get(stage, stage.format("validation")) for stage in stages]


def _heeded_hooks(fit: Facts) -> Names:
    """The hooks that do more than log, and those that may supply a monitored metric."""
    scoring = {
        hook for hook in fit.code.hooks if hook.startswith(("validation_", "training_"))
    } | fit.code.logging_hooks
    return fit.code.acting_hooks | (scoring - {"training_epoch_end"} if follows_scores(fit) else set())


def _acts_in_validation(fit: Facts) -> bool:
    is_stateful = any("validation" in hook or "sanity" in hook for hook in fit.code.acting_hooks)
    return fit.validates and (is_stateful or (fit.has_metric_objects and follows_scores(fit)))


def _empty_sanity_check(release: Release, fit: Facts) -> object:
    has_step = fit.code.defines("validation_step") or (
        release.double_precision_adds_steps and not fit.is_full_precision
    )
    return has_step and release.sanity_runs_without_loader and release.sanity_random_state


def requests(release: Release, fit: Facts) -> object:
    """How often, and in what order, the loaders are asked for."""
    is_plain = not fit.reloads and (fit.checks_sanity or not fit.validates) and not fit.validates_oddly
    is_plain = is_plain and not fit.validation.is_empty
    once = not fit.validates and release.loader_requests in ("each_use", "when_missing")
    return once or values(release, fit, _FIRST_REQUESTS), is_plain or values(release, fit, _FURTHER_REQUESTS)


ASPECTS = (
    Aspect(
        "whether and when the project's hooks are called",
        always,
        _ORDER,
        lambda release, fit: calls(release, fit, _heeded_hooks(fit)),
    ),
    Aspect(
        "whether a checkpoint is saved before or after the project's hooks",
        lambda fit: (
            fit.savers and fit.code.acts_in("on_epoch_end on_train_epoch_end training_epoch_end on_validation_end")
        ),
        "checkpoint_callbacks_go_last checkpoint_timing_is_chosen monitor_calls",
        lambda release, fit: (
            release.checkpoint_callbacks_go_last,
            release.checkpoint_timing_is_chosen == "never",
            release.monitor_calls,
        ),
    ),
    Aspect(
        "what the training steps' outputs hold when a hook gets them",
        lambda fit: "outputs" in fit.code.hook_words,
        OUTPUTS,
    ),
    Aspect(
        "how many batches the sanity check shows to the project's hooks", _acts_in_validation, _SANITY, sanity_batches
    ),
    Aspect(
        "whether a sanity check runs without validation data",
        lambda fit: not fit.validates and (fit.draws or fit.starts_in_eval_mode or fit.code.acts_in(_AROUND_SANITY)),
        "sanity_runs_without_loader double_precision_adds_steps",
        _empty_sanity_check,
    ),
    Aspect(
        "whether a sanity check of no steps starts the loaders",
        lambda fit: fit.validates and not fit.checks_sanity,
        "sanity_runs_without_steps",
    ),
    Aspect(
        "how often validation runs, which matters because the validation code keeps state",
        lambda fit: _acts_in_validation(fit) and (fit.validation.is_limited or not fit.has_regular_epochs),
        f"evaluation_share_is_pooled evaluation_takes_share {TIMING}",
    ),
    Aspect(
        "the value of `global_step`, which the code reads",
        lambda fit: "global_step" in fit.code.step_words,
        "step_counts",
        step_count,
    ),
    Aspect(
        "the value of `global_step`, which the code reads",
        lambda fit: "global_step" in fit.code.hook_words or fit.code.uses("total_batch_idx total_batch_nb"),
        _COUNTERS,
    ),
    Aspect(
        "the value of `current_epoch`, which the code reads",
        lambda fit: fit.code.uses("current_epoch") or fit.code.defines("optimizer_step") or fit.validates_oddly,
        "first_epoch counts_finished_epochs",
        lambda release, fit: (
            release.first_epoch,
            fit.code.acts_in("on_train_end on_fit_end") and release.counts_finished_epochs,
        ),
    ),
    Aspect(
        "the length of the fit, which the code asks the Trainer for",
        lambda fit: fit.code.uses("trainer"),
        "estimates_one_epoch",
        lambda release, fit: (
            fit.code.uses("estimated_stepping_batches")
            and "max_epochs" not in fit.arguments
            and release.estimates_one_epoch,
            [
                (release.epoch_limits_yield_to_steps, release.minus_one_is_no_limit)
                for limit in ("max_epochs", "max_steps")
                if fit.code.uses(limit) and limit not in fit.arguments
            ],
            fit.code.uses("accumulate_grad_batches") and release.lists_accumulation_scheduler,
        ),
    ),
    Aspect(
        "which loader the code gets when it asks for one itself",
        lambda fit: fit.code.uses("train_dataloader val_dataloader reset_train_dataloader reset_val_dataloader"),
        "given_loaders_replace_methods keeps_early_training_loader epoch_takes_loader_first data_loader_decorator",
    ),
    Aspect(
        "when, and how often, the loaders are asked for",
        lambda fit: fit.code.builds_data_on_request or (fit.reloads and fit.code.acting_hooks),
        f"{_FIRST_REQUESTS} {_FURTHER_REQUESTS}",
        lambda release, fit: (
            (fit.reloads or fit.draws or fit.code.acts_in("train_dataloader val_dataloader")) and requests(release, fit)
        ),
    ),
    Aspect(
        "how often the data module is prepared and set up",
        lambda fit: (
            fit.has_data_module and (fit.code.mentions("setup prepare_data") or fit.code.defines("prepare_data"))
        ),
        "datamodule_hooks_run_once prepared_data_module_skips_module",
    ),
    Aspect(
        "which arguments `save_hyperparameters` takes",
        lambda fit: fit.code.nests_constructors,
        "hparams_saved_from",
    ),
)
