"""Code that counts on the order of its hooks, where Lightning 2 has another."""

from __future__ import annotations

from collections.abc import Mapping

from compat.diagnostics import codes
from compat.tools.migrate.facts.hooks import reached_from
from compat.tools.migrate.facts.metrics import log_calls
from compat.tools.migrate.facts.order import EPOCH_ENDS, swaps_in
from compat.tools.migrate.facts.state import effects_of
from compat.tools.migrate.facts.trainers import trainer_calls
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import words_in


def rewrite(job: Job) -> None:
    _find_swapped_hooks(job)
    if trainer_calls(job.project, "test"):
        _find_fit_hooks_in_tests(job)
    if job.release.plain_outputs_use_self_log:  # so the epoch ends still have their old names
        find_late_metrics(job, EPOCH_ENDS)


def _find_swapped_hooks(job: Job) -> None:
    for swap in swaps_in(job.project):
        rule = codes.EPOCH_END if swap.first.hook.name.endswith("_epoch_end") else codes.REMOVED_HOOK
        message = f"This ran before {swap.second.label}, and now runs after it. Check what that does to {swap.shared}"
        job.doubt(rule, swap.first.hook, message)


def _find_fit_hooks_in_tests(job: Job) -> None:
    project, release = job.project, job.release
    names = [stage for stage in release.test_stages if stage.startswith(("on_fit", "on_pretrain"))]
    steps = [effects_of(cls, step, runs_model=True) for cls, step in project.methods("test_step")]
    for owners, called in (project.modules, release.module_hooks), (project.callbacks, release.callback_hooks):
        for cls, hook in project.methods(*(name for name in names if name in called), of=owners):
            if shared := effects_of(cls, hook).changed & {each for step in steps for each in step.used}:
                message = f"This ran for a test too, and now does not. Check what that does to {min(shared)}"
                job.doubt(codes.REMOVED_HOOK, hook, message)


def find_late_metrics(job: Job, successors: Mapping[str, str]) -> None:
    """`successors` leads from a hook of the module that ran ahead of the callbacks to the one that now follows them."""
    project = job.project
    for old, new in successors.items():
        if any(log_calls(each) for cls in project.modules for each in reached_from(cls, old)):
            for _, hook in project.methods(new, of=project.callbacks):
                if "callback_metrics" in words_in(hook):
                    message = f"This now runs before the module's `{new}` has logged. Use a later hook"
                    job.doubt(codes.REMOVED_HOOK, hook, message)
