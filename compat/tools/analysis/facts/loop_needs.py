"""Whether a module's training can be written out for Lightning 2, or needs the base class `OptimizerLoop`."""

from __future__ import annotations

import ast

from compat.tools.analysis import Class, Function, Project
from compat.tools.analysis.dicts import dict_content
from compat.tools.analysis.facts.fit_settings import (
    ACCUMULATION,
    CLIPPING,
    accumulates_otherwise,
    goes_by_steps,
    may_skip_schedulers,
    may_train_with,
)
from compat.tools.analysis.facts.idle_parameters import may_leave_parameters_idle
from compat.tools.analysis.facts.optimizers import (
    PLATEAU,
    automatic_steps,
    freezes_parameters,
    has_frequencies,
    is_manual,
    may_have_schedulers,
    may_use_lbfgs,
    returned_optimizers,
    scheduler_intervals,
)
from compat.tools.analysis.facts.returns import final_returns, may_return_nothing, returns_loss
from compat.tools.analysis.facts.scheduler_plans import scheduler_plan
from compat.tools.analysis.facts.step_overrides import step_overrides
from compat.tools.analysis.facts.trainers import trainers_of
from compat.tools.analysis.syntax import is_nothing, last_name, parameter_names

# Manual optimization does not call these, or cannot tell them whose turn it is.
_LOOP_HOOKS = (
    *("optimizer_step", "optimizer_zero_grad", "on_before_zero_grad", "toggle_optimizer", "untoggle_optimizer"),
    *("lr_scheduler_step", "configure_gradient_clipping", "backward"),
)


def turns_can_be_written_out(project: Project, cls: Class) -> bool:
    """For a module with several optimizers: a plain `for` over them does all that the release did."""
    release, steps = project.release, cls.definitions("training_step")
    if len(steps) != 1 or len(parameter_names(steps[0])) != 3 or project.references(cls, "training_step"):
        return False
    counts = {each.count for each in returned_optimizers(project, cls)}
    sets_requires_grad = release.freezes_idle_optimizers and not release.unfreezes_idle_optimizers
    return not (
        1 in counts
        or (None in counts and steps[0].args.defaults)
        or not (release.unfreezes_twice_frozen or counts == {2})
        or cls.definitions(*_LOOP_HOOKS)
        or project.methods("on_before_zero_grad", of=project.callbacks)
        or cls.shadows("optimizers", "lr_schedulers")
        or has_frequencies(project, cls)
        or may_use_lbfgs(project, cls)
        or may_train_with(project, cls, ACCUMULATION, CLIPPING)
        or (release.step_is_counted_late and goes_by_steps(project, cls))
        or not _schedulers_can_be_written_out(project, cls)
        or (not release.zeroes_before_backward and may_return_nothing(project, steps[0]))
        or not _shows_its_loss(project, steps[0])
        or (sets_requires_grad and _may_have_frozen_parts(project))
    )


def _schedulers_can_be_written_out(project: Project, cls: Class) -> bool:
    is_plain = bool(scheduler_plan(project, cls)) and not may_skip_schedulers(project, cls)
    return is_plain or not may_have_schedulers(project, cls)


def _shows_its_loss(project: Project, step: Function) -> bool:
    values = [each.value for each in final_returns(project, step) if each.value and not is_nothing(each.value)]
    return all(dict_content(project, each) is not None or returns_loss(project, each) for each in values)


def _may_have_frozen_parts(project: Project) -> bool:
    places = [*project.attributes("requires_grad"), *project.calls("requires_grad_", "freeze")]
    return any(freezes_parameters(project.statement_of(each)) for each in places)


def _follows_sanity_check(project: Project, cls: Class) -> bool:
    is_rare = any(each.sets("check_val_every_n_epoch") for each in trainers_of(project, cls))
    return is_rare and bool(project.calls(PLATEAU)) and not project.release.schedulers_step_in_batch


def manual_need(project: Project, cls: Class) -> str | None:
    """What the Trainer did for a module that steps its optimizers itself, as a sentence."""
    release = project.release
    if not is_manual(cls) or not release.step_is_counted_late:
        return None
    if not release.clips_at_step and may_train_with(project, cls, ACCUMULATION, CLIPPING):
        return "Under manual optimization, Lightning 2 refuses the Trainer's accumulation and clipping."
    if goes_by_steps(project, cls):
        return (
            "Under manual optimization, Lightning 2 counts each optimizer's step towards `max_steps`, not each batch."
        )
    if release.manual_batch_zeroes != "none":
        return "Under manual optimization, Lightning 2 does not zero the gradients after each batch."
    is_mixed = bool(automatic_steps(cls)) and may_have_schedulers(project, cls)
    if release.steps_manual_schedulers and (is_mixed or not _schedulers_can_be_written_out(project, cls)):
        return "Under manual optimization, Lightning 2 does not step the schedulers."
    return None


def single_quirk(project: Project, cls: Class) -> tuple[str, ast.AST] | None:
    """For a module with one optimizer: what no hook of Lightning 2 keeps, and the code that this is about."""
    release, steps = project.release, automatic_steps(cls)
    if not steps:
        return None
    accumulates, place = may_train_with(project, cls, ACCUMULATION), cls.methods.get("configure_optimizers", cls.node)
    for override in step_overrides(project, cls):
        if not override.fits_lightning_2:
            return "Lightning 2 runs the training step and zeroes the gradients inside `optimizer_step`.", override.hook
    if not release.zeroes_before_backward:
        if may_use_lbfgs(project, cls):
            return "Lightning 2 zeroes the gradients in each of LBFGS's evaluations, so it takes other steps.", place
        for hook in _late_zeroing_hooks(project, cls):
            return f"`{hook.name}` followed the optimizer's step, and Lightning 2 calls it ahead of that.", hook
    skipping = [step for step in steps if may_return_nothing(project, step)]
    if skipping and _skipped_step_differs(project, cls):
        return "After a step that returns None, Lightning 2 clips, steps and zeroes in another way.", skipping[0]
    schedulers = [each for returned in returned_optimizers(project, cls) for each in returned.schedulers or ()]
    if release.first_epoch and any(each.option("frequency", 1) != 1 for each in schedulers):
        return "A scheduler's `frequency` went by epochs that were counted from 1.", place
    if accumulates and not release.divides_accumulated_loss:
        return "Lightning 2 divides the loss by the number of accumulated batches.", place
    if accumulates and release.clips_each_backward == "always" and may_train_with(project, cls, CLIPPING):
        return "Lightning 2 does not clip gradients that are half accumulated.", place
    if accumulates and release.step_schedulers_ignore_accumulation and "step" in scheduler_intervals(project, cls):
        return "Lightning 2 does not step a scheduler after a batch that only accumulates.", place
    if accumulates_otherwise(project, cls) and cls.definitions("optimizer_zero_grad", "configure_callbacks"):
        return "Lightning 2 takes a step on the batches that are left over from accumulation.", place
    if _follows_sanity_check(project, cls) and (
        release.sanity_fills_callback_metrics or may_skip_schedulers(project, cls)
    ):
        return "Lightning 2 needs a plateau's metric after every epoch, even one without a validation.", place
    return None


def _skipped_step_differs(project: Project, cls: Class) -> bool:
    release, accumulates = project.release, may_train_with(project, cls, ACCUMULATION)
    if not release.steps_inside_closure:
        return accumulates or may_leave_parameters_idle(project, cls)
    if release.clips_at_step:
        return False
    is_heard = project.methods("on_after_backward", of=[*cls.family, *project.callbacks])
    is_clipped = may_train_with(project, cls, CLIPPING)
    is_moved = bool(is_heard) and not release.after_backward_is_immediate and (accumulates or is_clipped)
    return is_moved or (accumulates and (is_clipped or not release.zeroes_after_skipped_step))


def _late_zeroing_hooks(project: Project, cls: Class) -> list[Function]:
    """Those that cannot simply move to the end of a new `optimizer_step`."""
    heard = project.methods(*project.release.callback_hooks.keys() & {"on_before_zero_grad"}, of=project.callbacks)
    hooks = [hook for _, hook in heard]
    own = cls.definitions(*project.release.module_hooks.keys() & {"on_before_zero_grad"})
    is_simple = own == [cls.methods.get("on_before_zero_grad")] and not cls.definitions("optimizer_step")
    if own and (not is_simple or any(may_return_nothing(project, step) for step in cls.definitions("training_step"))):
        hooks += own
    for hook in cls.definitions("optimizer_zero_grad"):
        is_plain = all(
            isinstance(each, ast.Expr)
            and (isinstance(each.value, ast.Constant) or last_name(each.value) == "zero_grad")
            for each in hook.body
        )
        hooks += [] if is_plain else [hook]
    return hooks
