"""Hooks that Lightning 2 calls at another moment, or in another order."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Role
from compat.tools.analysis.facts.counters import looks_like_label
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import RATE_READERS, has_several_optimizers, scheduler_intervals
from compat.tools.analysis.facts.order import swaps_in
from compat.tools.analysis.facts.state import effects_of
from compat.tools.analysis.facts.trainers import trainer_calls
from compat.tools.analysis.syntax import CannotRewrite, is_set, parameter_names, text_of, within, words_in
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_AFTER_SCHEDULERS = {
    "epoch": ("on_train_epoch_end", "on_validation_end", "on_validation_epoch_end", "validation_step"),
    "step": ("on_train_batch_end",),
}


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    _find_swapped_hooks(job)
    if trainer_calls(job.project, "test"):
        _find_fit_hooks_in_tests(job)


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    _skip_sanity_check(job)
    for cls in () if job.release.schedulers_step_in_batch else trained_roots(job.project):
        intervals = sorted(scheduler_intervals(job.project, cls))
        for owner in (cls, *job.project.callbacks) if intervals else ():
            for interval in () if has_several_optimizers(job.project, cls) else intervals:
                _find_early_rates(job, owner, interval)
            _find_rates_that_are_set(job, owner, intervals)


def _skip_sanity_check(job: Job) -> None:
    """These did not run for the sanity check, so they may count on a finished epoch."""
    project = job.project
    for name in "on_validation_start", "on_validation_end":
        if name.replace("validation", "{}") in job.release.sanity_stages:
            continue
        for cls, hook in project.methods(name, of=[*project.callbacks, *project.modules]):
            if not words_in(hook) & {"sanity_checking", "running_sanity_check"} and words_in(hook.body[-1]):
                with job.attempt(codes.HOOK_SIGNATURE, hook):
                    trainer = next(iter(parameter_names(hook)), "") if cls.role is Role.CALLBACK else "self.trainer"
                    if not trainer:
                        raise CannotRewrite(
                            "Lightning 2 also calls this for the sanity check. Declare (self, trainer, pl_module), "
                            "and return at once if trainer.sanity_checking"
                        )
                    job.edit.prepend(hook, f"if {trainer}.sanity_checking:\n    return")


def _find_early_rates(job: Job, owner: Class, interval: str) -> None:
    for function in owner.reached_from(*_AFTER_SCHEDULERS.get(interval, ())):
        reads = [each for each in within(function, ast.Attribute) if each.attr in RATE_READERS]
        if reads and all(looks_like_label(job.project, each) for each in reads):
            job.note(
                f"Lightning 2 steps the scheduler earlier, so this reports the next {interval}'s rate. "
                "Training is the same, and `--skip-metric` leaves that curve out of a comparison.",
                reads[0],
            )
        elif reads:
            message = (
                f"Lightning 2 steps the scheduler before this runs, so it reads the next {interval}'s rate. "
                "Note the rate in `on_train_batch_start`, and read that here"
            )
            job.todo(codes.REMOVED_HOOK, function, message)


def _find_rates_that_are_set(job: Job, owner: Class, intervals: list[str]) -> None:
    """After an epoch's last step, Lightning 2 steps every scheduler ahead of any hook."""
    moments = ("start", "epoch_start", "batch_start", "batch_end", "epoch_end", "end")
    hooks = ("on_train_batch_end", "validation_step", *(f"on_validation_{moment}" for moment in moments))
    seen = [name for interval in intervals for name in _AFTER_SCHEDULERS.get(interval, ())]
    for function in owner.reached_from(*(name for name in hooks if name not in seen)):
        stored = [each for each in within(function, ast.Subscript) if is_set(each)]
        if any(text_of(each.slice) == "lr" for each in stored) and "param_groups" in words_in(function):
            message = (
                "The scheduler stepped after this had set the learning rate, and Lightning 2 may step it before. "
                "Set the rate in `on_train_batch_start`, or leave it to the scheduler"
            )
            job.todo(codes.REMOVED_HOOK, function, message)


def _find_swapped_hooks(job: Job) -> None:
    swaps = [swap for swap in swaps_in(job.project) if not swap.can_be_undone]
    for hook, swap in {swap.first.hook: swap for swap in reversed(swaps)}.items():
        job.todo(
            codes.EPOCH_END if hook.name.endswith("_epoch_end") else codes.REMOVED_HOOK,
            hook,
            f"This ran before {swap.second.label}, and Lightning 2 runs it afterwards. One of them changes "
            f"{swap.shared}, and the other uses that. Move this code to a hook that Lightning 2 calls earlier",
        )


def _find_fit_hooks_in_tests(job: Job) -> None:
    project, release = job.project, job.release
    names = [stage for stage in release.test_stages if stage.startswith(("on_fit", "on_pretrain"))]
    steps = [effects_of(cls, step, runs_model=True) for cls, step in project.methods("test_step")]
    for owners, called in (project.modules, release.module_hooks), (project.callbacks, release.callback_hooks):
        for cls, hook in project.methods(*(name for name in names if name in called), of=owners):
            if shared := effects_of(cls, hook).changed & {each for step in steps for each in step.used}:
                message = (
                    f"This ran for a test too, and in Lightning 2 it does not. The test uses {min(shared)}, which "
                    "this changes. Move the code to `setup`, or to a method that `on_test_start` calls too"
                )
                job.todo(codes.REMOVED_HOOK, hook, message)
