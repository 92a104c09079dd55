"""Which parts of the helpers for optimization a project needs, by its release and by what its modules use."""

from __future__ import annotations

from collections.abc import Sequence

from compat.releases import Release
from compat.tools.analysis import Class, Project
from compat.tools.analysis.facts.fit_settings import (
    ACCUMULATION,
    accumulates_otherwise,
    listed_schedulers_wait,
    may_skip_schedulers,
    may_train_with,
    may_use_ddp,
    truncates,
)
from compat.tools.analysis.facts.optimizers import (
    PLATEAU,
    automatic_steps,
    has_frequencies,
    has_optimizer_loop,
    is_manual,
    may_have_schedulers,
    may_use_lbfgs,
    optimizer_count,
)
from compat.tools.analysis.facts.step_overrides import hook_has_to_zero, step_overrides
from compat.tools.analysis.facts.trainers import may_enable_wrapper, trainers_in

# Members of `OptimizerLoop`
STEP, TURN, TRUNCATION_STEPS = "loss_for_optimizer", "current_optimizer_idx", "truncation_steps"


def manual_step_zeroes(project: Project) -> bool:
    """Under manual optimization, `optimizer.step()` waited for the end of an accumulation, and zeroed the gradients."""
    is_plain = "manual" in project.release.unwrapped_step_sites and not may_enable_wrapper(project)
    return project.release.lightning_optimizer_zeroes and not is_plain


def accumulation_switches(release: Release) -> dict[str, object]:
    return {"STEPS_ON_LEFTOVERS": release.steps_on_leftover_batches, "WAITS_AN_EPOCH": release.accumulation_delay}


def scheduler_switches(project: Project, modules: Sequence[Class]) -> dict[str, object]:
    rule = project.release.schedulers_without_closing_validation
    return {
        "NEEDS_VALIDATION": rule != "always",
        "NEEDS_ONE_VALIDATION": rule == "no_validation",
        "LISTED_NEED_VALIDATION": any(
            listed_schedulers_wait(project, each) and may_have_schedulers(project, each) for each in modules
        ),
    }


def loop_switches(project: Project, cls: Class, modules: Sequence[Class]) -> dict[str, object]:
    """For `cls`. So that all `modules` can share one base, it has each part that any of them needs."""
    release, trainers = project.release, trainers_in(project)
    automatic = [each for each in modules if automatic_steps(each)]
    manual = [each for each in modules if is_manual(each)]
    stepped = modules if release.steps_manual_schedulers else automatic
    # These two bring schedulers of their own.
    averages = project.calls("StochasticWeightAveraging") or any(
        each.may_set("stochastic_weight_avg") for each in trainers
    )
    is_tuned = project.calls("lr_find") or any(each.may_set("auto_lr_find") for each in trainers)
    scheduled = [each for each in stepped if averages or is_tuned or may_have_schedulers(project, each)]
    overrides = step_overrides(project, cls)
    zeroes_in_hook = release.optimizer_step_zeroes or (bool(overrides) and hook_has_to_zero(project))
    toggles = release.unfreezes_idle_optimizers or bool(cls.definitions("toggle_optimizer"))
    several = [each for each in automatic if has_optimizer_loop(project, each)]
    accumulates = any(may_train_with(project, each, ACCUMULATION) for each in modules)
    return {
        **accumulation_switches(release),
        **scheduler_switches(project, scheduled),
        **_manual_switches(project, accumulates),
        **_stepping_switches(project, scheduled),
        "AUTOMATIC": automatic,
        "MANUAL": manual,
        "MAY_USE_DDP": any(may_use_ddp(project, each) for each in automatic),
        "SEVERAL": several,
        "FREQUENCIES": any(has_frequencies(project, each) for each in several),
        "CYCLE_RESTARTS": release.frequencies_restart_each_epoch,
        "TOGGLES": toggles,
        "SETS_REQUIRES_GRAD": release.freezes_idle_optimizers and not toggles,
        "STAYS_TOGGLED_WHILE_ACCUMULATING": accumulates and not release.unfreezes_while_accumulating,
        "TWICE_FROZEN_STAY_FROZEN": not release.unfreezes_twice_frozen
        and any(optimizer_count(project, each) != 2 for each in several),
        "UNTOGGLES_IN_CLOSURE": (
            toggles and release.unfreezes_in_closure and any(may_use_lbfgs(project, each) for each in several)
        ),
        "FIRST_EVALUATION_COUNTS": not (release.steps_inside_closure or release.closure_reruns_are_logged)
        and any(may_use_lbfgs(project, each) for each in automatic),
        "TRUNCATES": any(truncates(project, each) for each in automatic),
        "HIDDENS_FOLLOW_EACH_CLOSURE": release.hiddens_follow_each_closure,
        "IN_CLOSURE": release.steps_inside_closure and all(each.runs_closure for each in overrides),
        "COUNTS_EACH_OPTIMIZER": not release.step_is_counted_late,
        "ZEROING_HOOKS": project.methods("on_before_zero_grad", "optimizer_zero_grad"),
        "CALLBACKS_HEAR_ZEROING": project.methods("on_before_zero_grad", of=project.callbacks),
        "ZEROES_FIRST": release.zeroes_before_backward,
        "ZEROES_IN_HOOK": zeroes_in_hook,
        "ZEROES_IN_STEP": release.lightning_optimizer_zeroes and not zeroes_in_hook,
        "ZEROES_AFTER_SKIPPED_STEP": release.zeroes_after_skipped_step,
        "DIVIDES_LOSS": release.divides_accumulated_loss,
        "OLD_ACCUMULATION": any(accumulates_otherwise(project, each) for each in modules),
        "ACCUMULATION_SCHEDULE": _may_schedule_accumulation(project),
        "AVERAGES_WEIGHTS": averages,
        "CLIPS_AT_STEP": release.clips_at_step,
        "CLIPS_EACH_BACKWARD": release.clips_each_backward == "always",
        "CLIPS_ALL": automatic and not release.clips_each_optimizer_alone,
    }


def _may_schedule_accumulation(project: Project) -> bool:
    factors = [each.value(ACCUMULATION) for each in trainers_in(project) if each.may_set(ACCUMULATION)]
    return bool(project.calls("GradientAccumulationScheduler")) or not all(isinstance(each, int) for each in factors)


def _manual_switches(project: Project, accumulates: bool) -> dict[str, object]:
    release = project.release
    return {
        "MANUAL_DIVIDES": release.manual_backward_divides,
        "MANUAL_CLIPS": not release.clips_at_step,
        "MANUAL_CLIPS_EACH_BACKWARD": release.clips_each_backward != "never",
        "MANUAL_STEP_WAITS": accumulates and manual_step_zeroes(project),
        "MANUAL_BATCH_ZEROES_FIRST": release.manual_batch_zeroes == "first",
        "MANUAL_BATCH_ZEROES_ALL": release.manual_batch_zeroes == "all",
        "STEPS_MANUAL_SCHEDULERS": release.steps_manual_schedulers,
    }


def _stepping_switches(project: Project, scheduled: Sequence[Class]) -> dict[str, object]:
    release = project.release
    return {
        "SCHEDULERS": scheduled,
        "EPOCHS_START_AT_ONE": release.first_epoch,
        "SCHEDULERS_STEP_IN_BATCH": release.schedulers_step_in_batch,
        "SCHEDULERS_IGNORE_ACCUMULATION": release.step_schedulers_ignore_accumulation,
        "SCHEDULERS_TAKE_TURNS": release.schedulers_take_turns,
        "SCHEDULERS_GET_EPOCH": release.schedulers_get_epoch,
        "SAVES_STEPPED_SCHEDULERS": not (release.schedulers_follow_epoch or release.schedulers_step_in_batch),
        "EPOCHS_MAY_SKIP_SCHEDULERS": any(may_skip_schedulers(project, each) for each in scheduled),
        "FOLLOWS_VAL_LOSS": release.plateau_monitor,
        "FOLLOWS_SANITY_CHECK": release.sanity_fills_callback_metrics and project.calls(PLATEAU),
        "PLATEAU_MAY_BE_DECLARED": release.plateau_may_be_declared,
    }
