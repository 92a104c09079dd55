"""Hooks that Lightning 2 calls at a slightly different moment."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Role
from compat.tools.migrate.facts.counters import looks_like_label
from compat.tools.migrate.facts.hooks import reached_from, trained_roots
from compat.tools.migrate.facts.optimizers import has_several_optimizers, scheduler_intervals
from compat.tools.migrate.facts.order import EPOCH_ENDS
from compat.tools.migrate.job import Job
from compat.tools.migrate.rules.epoch_order import find_late_metrics
from compat.tools.migrate.syntax import Unsure, parameter_names, text_of, within, words_in

_RATES = frozenset({"param_groups", "get_lr", "get_last_lr"})
_AFTER_SCHEDULERS = {
    "epoch": ("on_train_epoch_end", "on_validation_end", "on_validation_epoch_end", "validation_step"),
    "step": ("on_train_batch_end",),
}


def rewrite(job: Job) -> None:
    _skip_sanity_check(job)
    if not job.release.plain_outputs_use_self_log:  # else `epoch_order` has looked
        find_late_metrics(job, {name: name for name in EPOCH_ENDS.values()})
    if not job.release.schedulers_step_in_batch:
        _find_early_rates(job)
        _find_rates_that_are_set(job)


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
                        raise Unsure(
                            "Lightning 2 also calls this for the sanity check. Return if trainer.sanity_checking"
                        )
                    job.edit.prepend(hook, f"if {trainer}.sanity_checking:\n    return")


def _find_early_rates(job: Job) -> None:
    project = job.project
    for cls in trained_roots(project):
        for interval in (
            () if has_several_optimizers(project, cls) else scheduler_intervals(project, cls) & _AFTER_SCHEDULERS.keys()
        ):
            for function in (
                each
                for owner in (cls, *project.callbacks)
                for each in reached_from(owner, *_AFTER_SCHEDULERS[interval])
            ):
                reads = [each for each in within(function, ast.Attribute) if each.attr in _RATES]
                if reads and all(looks_like_label(project, each) for each in reads):
                    job.note(
                        f"The scheduler steps earlier now, so `{function.name}` reports the next {interval}'s rate. "
                        "Training is the same; `verify --skip-metric` passes over that curve."
                    )
                elif reads:
                    message = f"The scheduler now steps before this, so it sees the next {interval}'s rate"
                    job.doubt(codes.REMOVED_HOOK, function, message)


def _find_rates_that_are_set(job: Job) -> None:
    """After an epoch's last step, Lightning 2 steps every scheduler ahead of any hook."""
    project = job.project
    moments = ("start", "epoch_start", "batch_start", "batch_end", "epoch_end", "end")
    hooks = ("on_train_batch_end", "validation_step", *(f"on_validation_{moment}" for moment in moments))
    for cls in trained_roots(project):
        intervals = scheduler_intervals(project, cls)
        seen = [name for interval in intervals & _AFTER_SCHEDULERS.keys() for name in _AFTER_SCHEDULERS[interval]]
        for owner in (cls, *project.callbacks) if intervals else ():
            for function in reached_from(owner, *(name for name in hooks if name not in seen)):
                stored = [each for each in within(function, ast.Subscript) if isinstance(each.ctx, ast.Store)]
                if any(text_of(each.slice) == "lr" for each in stored) and "param_groups" in words_in(function):
                    message = "The scheduler may now step before this sets the rate, and not after. Check the rates"
                    job.doubt(codes.REMOVED_HOOK, function, message)
