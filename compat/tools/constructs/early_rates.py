"""Before 1.4, hooks saw the learning rate of the step just made. Lightning 2 has stepped the schedulers by then."""

from __future__ import annotations

import ast
from collections.abc import Collection

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Role
from compat.tools.analysis.facts.counters import looks_like_label
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import (
    RATE_READERS,
    has_loop_base,
    has_several_optimizers,
    scheduler_intervals,
)
from compat.tools.analysis.syntax import CannotRewrite, is_on_self, is_set, text_of, within, words_in
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import Phase, fixer

_OF_VALIDATION = (
    "validation_step",
    *(f"on_validation_{moment}" for moment in ("start", "epoch_start", "batch_start", "batch_end", "epoch_end", "end")),
)


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project = job.project
    roots = [] if job.release.schedulers_step_in_batch else trained_roots(project)
    roots = [cls for cls in roots if not has_loop_base(cls) and scheduler_intervals(project, cls)]
    for owner in (*roots, *project.callbacks) if roots else ():
        modules = [owner] if owner in roots else roots
        _find_rates_that_are_set(job, owner)
        if not any(has_several_optimizers(project, cls) for cls in modules):
            _keep_rates_that_are_read(job, owner, modules)


def _sets_rate(function: Function) -> bool:
    stored = [each for each in within(function, ast.Subscript) if is_set(each)]
    return any(text_of(each.slice) == "lr" for each in stored) and "param_groups" in words_in(function)


def _find_rates_that_are_set(job: Job, owner: Class) -> None:
    for function in filter(_sets_rate, owner.reached_from("on_train_batch_end", "on_train_epoch_end", *_OF_VALIDATION)):
        job.todo(
            codes.REMOVED_HOOK,
            function,
            "This method sets the learning rate. The scheduler used to step after it, and Lightning 2 may step the "
            "scheduler before it. Set the rate in `on_train_batch_start`, or leave it to the scheduler",
        )


def _hooks_ahead_of(job: Job, intervals: Collection[str]) -> list[str]:
    """Those that ran before schedulers of such an interval stepped."""
    release, after_batch = job.release, job.release.after_batch
    validating = [name for name in _OF_VALIDATION if name != "on_validation_end" or release.schedulers_follow_epoch]
    hooks = ["on_train_batch_end"]
    if "epoch" in intervals:
        hooks += ["on_train_epoch_end", *validating]
    elif "validate" in after_batch and "step_schedulers" in after_batch[after_batch.index("validate") :]:
        hooks += validating
    return hooks


def _keep_rates_that_are_read(job: Job, owner: Class, modules: list[Class]) -> None:
    project = job.project
    intervals = {interval for cls in modules for interval in scheduler_intervals(project, cls)}
    functions = [each for each in owner.reached_from(*_hooks_ahead_of(job, intervals)) if not _sets_rate(each)]
    functions = [each for each in functions if owner.role is Role.MODULE or project.class_of(each) is owner]
    reads = [node for each in functions for node in within(each, ast.Attribute) if node.attr in RATE_READERS]
    reads = [each for each in reads if not (is_on_self(each) and owner.definitions(each.attr))]
    if not reads:
        return
    are_reported = all(looks_like_label(project, each) for each in reads)
    difference = "This reports the learning rate of the next step. It reported that of the step just made."
    if are_reported and not job.keeps_quirk(difference, reads[0]):
        return
    # Every scheduler stepped after `on_train_batch_end`, so for that hook their intervals may differ.
    later = set(owner.reached_from(*_hooks_ahead_of(job, intervals)[1:]))
    is_ambiguous = len(intervals) > 1 and any(project.function_of(each) in later for each in reads)
    is_foreign = any(each.attr == "get_lr" and "sched" not in ast.unparse(each).lower() for each in reads)
    if is_ambiguous or is_foreign or not _are_steady(modules):
        if are_reported:
            job.note(f"{difference} Training is the same, and `--skip-metric` leaves out that curve.", reads[0])
            return
        message = (
            "Lightning 2 steps the scheduler before this runs, so it reads the next step's rate. "
            "Note the rate in `on_before_optimizer_step`, and read that here"
        )
        job.todo(codes.REMOVED_HOOK, reads[0], message)
        return
    with job.attempt(codes.REMOVED_HOOK, reads[0]):
        for read in reads:
            _read_noted(job, read)
        trainer = "self.trainer" if owner.role is Role.MODULE else "trainer"
        names = dict.fromkeys("note_get_lr" if each.attr == "get_lr" else "note_rates" for each in reads)
        lines = [f"{job.edit.helper(name, stock('rates'), owner.node)}({trainer})" for name in names]
        extend_hook(job, owner, "on_train_batch_start", *lines, last=True)


def _are_steady(modules: list[Class]) -> bool:
    """Nothing but the schedulers changes the rates between a batch's start and the hooks that follow it."""
    steps = [each for cls in modules for each in cls.reached_from("training_step", "optimizer_step")]
    return not any(map(_sets_rate, steps))


def _read_noted(job: Job, read: ast.Attribute) -> None:
    call, owner = job.project.parent(read), job.edit.code(read.value)
    if read.attr == "param_groups":
        job.edit.replace(read, f"{job.edit.helper('noted_groups', stock('rates'), read)}({owner})")
    elif isinstance(call, ast.Call):
        name = "noted_get_lr" if read.attr == "get_lr" else "noted_rates"
        job.edit.replace(call, f"{job.edit.helper(name, stock('rates'), read)}({owner})")
    else:
        raise CannotRewrite(
            "Lightning 2 steps the scheduler before this line runs, so `migrate` has to rewrite the call of "
            f"`{read.attr}`. Call `{read.attr}` right here, instead of passing the method on",
            read,
        )
