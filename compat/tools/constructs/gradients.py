"""Zeroing gradients as the release did, where the program can tell the difference."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis import Class
from compat.tools.analysis.facts.fit_settings import ACCUMULATION, accumulates_otherwise, may_train_with
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.idle_parameters import may_leave_parameters_idle
from compat.tools.analysis.facts.optimizers import has_loop_base, is_manual, stays_automatic
from compat.tools.analysis.facts.returns import may_return_nothing
from compat.tools.analysis.syntax import calls_in, parameter_names
from compat.tools.constructs import hook_timing
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_hook, extend_hook
from compat.tools.registry import Phase, fixer

_ZEROS = """def optimizer_zero_grad(self, epoch, batch_idx, optimizer):
    # Zeros, not None: momentum and weight decay go on moving a parameter that a step does not use.
    optimizer.zero_grad(set_to_none=False)"""
_ZEROS_FOR_VALIDATION = """def on_validation_model_zero_grad(self):
    self.zero_grad(set_to_none=False)"""
_AFTER_STEP = """def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_closure):
    optimizer.step(closure=optimizer_closure)
    self.after_optimizer_step(optimizer.optimizer)"""
_DISCARD = "self.zero_grad(set_to_none=False)  # the old Lightning discarded half-accumulated gradients here"
_IDLE = "A parameter that a step does not use now stands still. Momentum and weight decay used to go on moving it."


@fixer(Phase.LOOP, after=[hook_timing.rewrite])
def rewrite(job: Job) -> None:
    project = job.project
    for cls in trained_roots(project):
        step = cls.methods["training_step"]
        is_automatic = stays_automatic(project, cls)
        may_skip = job.release.steps_inside_closure and not is_manual(cls) and may_return_nothing(project, step)
        with job.attempt(codes.HOOK_SIGNATURE, step):
            if (may_skip or may_leave_parameters_idle(project, cls)) and job.keeps_quirk(_IDLE, step):
                _keep_zeros(job, cls, is_automatic)
            if is_automatic:
                _follow_step(job, cls)
                _discard_for_validation(job, cls)


def _keep_zeros(job: Job, cls: Class, is_automatic: bool) -> None:
    # An optimizer of the project's may have a `zero_grad` that takes no argument.
    has_own_zeroing = any(
        not parameter_names(each) for _, each in job.project.methods("zero_grad", of=job.project.classes)
    )
    for function in cls.reached_from("training_step", "optimizer_zero_grad", "optimizer_step"):
        for call in calls_in(function, "zero_grad"):
            if not (call.args or call.keywords or has_own_zeroing):
                job.edit.arguments(call, {}, ["set_to_none=False"])
    if is_automatic and not cls.definitions("optimizer_zero_grad"):
        add_hook(job, cls, _ZEROS.replace("optimizer.zero_grad", "self.zero_grad") if has_own_zeroing else _ZEROS)
    if cls.definitions("validation_step") and not has_loop_base(cls):
        add_hook(job, cls, _ZEROS_FOR_VALIDATION)


def _follow_step(job: Job, cls: Class) -> None:
    """`on_before_zero_grad` followed the optimizer's step. In Lightning 2 it comes ahead of the backward pass."""
    hook = cls.methods.get("on_before_zero_grad")
    is_late = "on_before_zero_grad" in job.release.module_hooks and not job.release.zeroes_before_backward
    if hook and is_late and not cls.definitions("optimizer_step"):
        for call in calls_in(hook, hook.name):
            job.edit.instead(job.project.statement_of(call))  # Lightning's own does nothing
        job.edit.rename("after_optimizer_step", hook)
        add_hook(job, cls, _AFTER_STEP)


def _discard_for_validation(job: Job, cls: Class) -> None:
    """`OldAccumulation` does this too."""
    project = job.project
    may_interrupt = all(may_train_with(project, cls, each) for each in (ACCUMULATION, "val_check_interval"))
    if may_interrupt and cls.definitions("validation_step") and not accumulates_otherwise(project, cls):
        difference = "A validation in the middle of an accumulation no longer discards the gradient so far."
        if job.keeps_quirk(difference, cls.node):
            extend_hook(job, cls, "on_validation_start", _DISCARD, after=cls.methods.get("configure_optimizers"))
