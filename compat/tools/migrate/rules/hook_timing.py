"""Hooks that Lightning 2 calls at a slightly different moment."""

from __future__ import annotations

from compat.rules import table
from compat.tools.classes import Role
from compat.tools.migrate.facts.hooks import reached_from, trained_roots
from compat.tools.migrate.facts.metrics import log_calls
from compat.tools.migrate.facts.optimizers import has_several_optimizers, scheduler_intervals
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import Unsure, parameter_names, words_in

_RATES = frozenset({"param_groups", "get_lr", "get_last_lr"})
_AFTER_SCHEDULERS = {
    "epoch": ("on_train_epoch_end", "on_validation_end", "on_validation_epoch_end", "validation_step"),
    "step": ("on_train_batch_end",),
}


def rewrite(job: Job) -> None:
    _skip_sanity_check(job)
    _find_early_rates(job)
    _find_late_metrics(job)


def _skip_sanity_check(job: Job) -> None:
    """These did not run for the sanity check, so they may count on a finished epoch."""
    project = job.project
    for name in "on_validation_start", "on_validation_end":
        if name.replace("validation", "{}") in job.release.sanity_stages:
            continue
        for cls, hook in project.methods(name, of=[*project.callbacks, *project.modules]):
            if not words_in(hook) & {"sanity_checking", "running_sanity_check"} and words_in(hook.body[-1]):
                with job.attempt(table.HOOK_SIGNATURE, hook):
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
                if words_in(function) & _RATES:
                    message = f"The scheduler now steps before this, so it sees the next {interval}'s rate"
                    job.doubt(table.REMOVED_HOOK, function, message)


def _find_late_metrics(job: Job) -> None:
    project = job.project
    for name in "on_train_epoch_end", "on_validation_epoch_end", "on_test_epoch_end":
        if any(log_calls(each) for cls in project.modules for each in reached_from(cls, name)):
            for _, hook in project.methods(name, of=project.callbacks):
                if "callback_metrics" in words_in(hook):
                    job.doubt(
                        table.REMOVED_HOOK,
                        hook,
                        f"This now runs before the module's `{name}` has logged. Use a later hook",
                    )
