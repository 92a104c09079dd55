"""Zeroing, accumulating and clipping gradients as the release did, where the program can tell the difference."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.idle_parameters import may_leave_parameters_idle
from compat.tools.analysis.facts.optimizers import (
    has_several_optimizers,
    is_manual,
    optimizes_everything,
    scheduler_intervals,
)
from compat.tools.analysis.facts.returns import may_return_nothing
from compat.tools.analysis.facts.trainers import AUTOMATIC_ONLY, Trainer, trainers_of
from compat.tools.analysis.syntax import CannotRewrite, calls_in
from compat.tools.constructs import hook_timing
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_hook, extend_hook
from compat.tools.registry import Phase, fixer

_ZEROS = """def optimizer_zero_grad(self, epoch, batch_idx, optimizer):
    # Zeros, not None: momentum and weight decay go on moving a parameter that a step does not use.
    optimizer.zero_grad(set_to_none=False)"""
_ZEROS_FOR_VALIDATION = """def on_validation_model_zero_grad(self):
    self.zero_grad(set_to_none=False)"""
_DISCARD = "self.zero_grad(set_to_none=False)  # a half-accumulated gradient is discarded, as it always was here"
_WHOLE_WINDOWS = """def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_closure):
    if (batch_idx + 1) % self.trainer.accumulate_grad_batches:
        optimizer_closure()  # batches that are left over at the epoch's end get no step of their own
    else:
        optimizer.step(closure=optimizer_closure)
        optimizer.zero_grad(set_to_none=False)"""
_ZEROED_ALREADY = """def optimizer_zero_grad(self, epoch, batch_idx, optimizer):
    pass  # optimizer_step does it"""
_CLIP_ALL = """def configure_gradient_clipping(self, optimizer, gradient_clip_val=None, gradient_clip_algorithm=None):
    if gradient_clip_val:  # the norm is that of all gradients, not only the optimizer's
        torch.nn.utils.clip_grad_norm_(self.parameters(), gradient_clip_val)"""


@fixer(Phase.LOOP, after=[hook_timing.rewrite])
def rewrite(job: Job) -> None:
    for cls in trained_roots(job.project):
        trainers, step = trainers_of(job.project, cls), cls.methods["training_step"]
        is_idle = may_leave_parameters_idle(job.project, cls)
        if is_manual(cls):
            with job.attempt(codes.HOOK_SIGNATURE, step):
                _pass_zeros(job, cls.reached_from("training_step") if is_idle else ())
        elif not has_several_optimizers(job.project, cls):
            is_idle = is_idle or (job.release.zeroes_before_backward and may_return_nothing(job.project, step))
            with job.attempt(codes.TRAINER_ARGUMENT, step):
                if not _accumulate(job, cls, trainers) and is_idle:
                    _keep_zeros(job, cls)
                _clip(job, cls, trainers)
        if is_idle and cls.definitions("validation_step"):
            with job.attempt(codes.HOOK_SIGNATURE, step):
                add_hook(job, cls, _ZEROS_FOR_VALIDATION)
        _find_moved_hook(job, cls, trainers)
        if not is_idle:
            job.note("zero_grad now leaves None, so a parameter that only some steps use stands still in the others.")


def _keep_zeros(job: Job, cls: Class) -> None:
    _pass_zeros(job, cls.definitions("optimizer_zero_grad", "optimizer_step"))
    if not cls.definitions("optimizer_zero_grad"):
        add_hook(job, cls, _ZEROS)


def _pass_zeros(job: Job, functions: Iterable[Function]) -> None:
    for call in (call for each in functions for call in calls_in(each, "zero_grad")):
        if not (call.args or call.keywords):
            job.edit.arguments(call, {}, ["set_to_none=False"])


def _accumulate(job: Job, cls: Class, trainers: list[Trainer]) -> bool:
    """True if the module now zeroes the gradients itself."""
    accumulating = [each for each in trainers if each.may_set("accumulate_grad_batches")]
    release = job.release
    for trainer in accumulating:
        clips_parts = release.clips_each_backward == "always" and all(map(trainer.sets, AUTOMATIC_ONLY))
        if release.accumulation_delay or not release.divides_accumulated_loss or clips_parts:
            raise CannotRewrite(
                f"Release {release.version} accumulated gradients in a way of its own, which Lightning 2 cannot",
                trainer.call,
            )
    if any(
        each.validates and each.sets("accumulate_grad_batches") and each.sets("val_check_interval")
        for each in accumulating
    ):
        if not release.steps_on_leftover_batches:
            raise CannotRewrite(
                "Validation zeroed half-accumulated gradients; Lightning 2 keeps them. Check the interval",
                accumulating[0].call,
            )
        extend_hook(job, cls, "on_validation_start", _DISCARD, after=cls.methods.get("configure_optimizers"))
    is_scheduled = bool(job.project.lightning_calls("GradientAccumulationScheduler"))
    if job.release.steps_on_leftover_batches or not (accumulating or is_scheduled):
        return False
    if cls.definitions("optimizer_step", "optimizer_zero_grad") or "step" in scheduler_intervals(job.project, cls):
        place: ast.AST = accumulating[0].call if accumulating else cls.node
        raise CannotRewrite(
            "Batches left over from accumulation now get a step. That is the same if the factor divides their number",
            place,
        )
    for code in _WHOLE_WINDOWS, _ZEROED_ALREADY:
        add_hook(job, cls, code)
    return True


def _clip(job: Job, cls: Class, trainers: list[Trainer]) -> None:
    clipping = [each for each in trainers if each.may_set("gradient_clip_val")]
    if clipping and job.release.clips_by_last_parameter:
        raise CannotRewrite(
            "This release clipped by the last parameter's norm alone; Lightning 2 takes the whole norm",
            clipping[0].call,
        )
    if clipping and not (job.release.clips_each_optimizer_alone or optimizes_everything(cls)):
        job.edit.module_name("torch", cls.node)
        add_hook(job, cls, _CLIP_ALL)


def _find_moved_hook(job: Job, cls: Class, trainers: list[Trainer]) -> None:
    if (
        job.release.steps_inside_closure
        and not job.release.after_backward_is_immediate
        and any(each.sets(name) for each in trainers for name in AUTOMATIC_ONLY)
    ):
        for _, hook in job.project.methods("on_after_backward", of=[*cls.family, *job.project.callbacks]):
            message = "This saw each step's whole gradient, clipped. Now it follows each backward pass, before clipping"
            job.todo(codes.HOOK_SIGNATURE, hook, message)
