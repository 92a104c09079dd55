"""An `optimizer_step` override gets fewer arguments. At first it found the gradients ready; now it runs a closure."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function
from compat.tools.analysis.facts.optimizers import RATE_READERS, has_several_optimizers
from compat.tools.analysis.facts.trainers import trainers_in, trainers_of, uses_half_precision
from compat.tools.analysis.syntax import (
    CannotRewrite,
    calls_in,
    is_name,
    parameter_names,
    returns_of,
    uses_of,
    words_in,
)
from compat.tools.constructs import global_step
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import reshape
from compat.tools.registry import Phase, fixer

_NEW = ("epoch", "batch_idx", "optimizer", "optimizer_closure=")
_LOST = {
    "optimizer_idx": "0",
    "on_tpu": "False",
    "using_native_amp": 'self.trainer.precision.endswith("mixed")',
    "using_lbfgs": "False",
}
_NOT_ZEROED = "This left the gradients in place for the next step. Lightning 2 zeroes them in optimizer_zero_grad"


@fixer(Phase.HOOKS, after=[global_step.rewrite])
def rewrite(job: Job) -> None:
    for cls, hook in job.project.methods("optimizer_step"):
        if not has_several_optimizers(job.project, cls):
            with job.attempt(codes.HOOK_SIGNATURE, hook):
                if not job.release.wraps_optimizers:
                    _pass_closure(job, cls, hook)
                elif _may_not_zero(job) and not calls_in(hook, "zero_grad"):
                    raise CannotRewrite(_NOT_ZEROED)
                elif parameter_names(hook):
                    reshape(job, hook, _old_parameters(job), _NEW, _LOST)


def _old_parameters(job: Job) -> list[str]:
    """Those of the release, and then the ones that an override may have taken from a newer release."""
    passed = [name.replace("second_order", "optimizer") for name in job.release.signatures["optimizer_step"].names]
    return list(dict.fromkeys([*passed, "optimizer_closure", *_LOST]))


def _pass_closure(job: Job, cls: Class, hook: Function) -> None:
    own = dict(zip(_old_parameters(job), parameter_names(hook), strict=False))
    steps, zeroings = (_on(hook, own.get("optimizer", ""), method) for method in ("step", "zero_grad"))
    if len(steps) != 1 or job.project.statement_of(steps[0]) not in hook.body or returns_of(hook):
        raise CannotRewrite(
            "Call optimizer.step(closure=optimizer_closure) on every path: the closure now runs the training step"
        )
    place = hook.body.index(job.project.statement_of(steps[0]))
    before, after = (
        {word for each in part for word in words_in(each)} for part in (hook.body[:place], hook.body[place + 1 :])
    )
    zeroed_after = [each for each in map(job.project.statement_of, zeroings) if each in hook.body[place:]]
    if job.release.optimizer_step_zeroes and not zeroed_after:
        raise CannotRewrite(_NOT_ZEROED)
    if "global_step" in after:
        raise CannotRewrite("After optimizer.step, `global_step` is now one more. Read it before the step")
    if len(uses_of(own.get("optimizer_closure", ""), hook)) > len(steps[0].args) + len(steps[0].keywords):
        raise CannotRewrite(
            "This runs the closure itself. Take (epoch, batch_idx, optimizer, optimizer_closure), and check it"
        )

    closure = reshape(job, hook, _old_parameters(job), _NEW, _LOST)["optimizer_closure"]
    calls_others = any(cls.definitions(word) for word in before)
    needs_gradients = calls_others or any("grad" in word or word == "parameters" for word in before)
    step_sees_rates = any(words_in(each) & RATE_READERS for each in cls.reached_from("training_step"))
    if needs_gradients or (step_sees_rates and before):
        is_clipped = any(each.may_set("gradient_clip_val") for each in trainers_of(job.project, cls))
        if uses_half_precision(job.project) or (needs_gradients and is_clipped) or steps[0].args or steps[0].keywords:
            raise CannotRewrite(
                "The closure now runs the training step. Move what needs its results to on_before_optimizer_step"
            )
        job.edit.prepend(hook, f"{closure}()  # the training step and its backward pass")
    else:
        job.edit.set_arguments(steps[0], f"closure={closure}")
    for statement in zeroed_after:
        job.edit.instead(statement)


def _on(hook: Function, optimizer: str, method: str) -> list[ast.Call]:
    return [call for call in calls_in(hook, method) if is_name(getattr(call.func, "value", None), optimizer)]


def _may_not_zero(job: Job) -> bool:
    """Whether the optimizer that an override is given may be one whose `step` leaves the gradients."""
    may_be_off = any(each.given("enable_pl_optimizer") is not None for each in trainers_in(job.project))
    return "override" in job.release.unwrapped_step_sites and (
        may_be_off or not job.release.lightning_optimizer_is_default
    )
