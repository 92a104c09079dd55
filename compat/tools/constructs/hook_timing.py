"""Hooks that Lightning 2 calls at another moment, or in another order."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis import Role
from compat.tools.analysis.facts.order import swaps_in
from compat.tools.analysis.facts.state import effects_of
from compat.tools.analysis.facts.trainers import trainer_calls
from compat.tools.analysis.syntax import CannotRewrite, parameter_names, words_in
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    _find_swapped_hooks(job)
    if trainer_calls(job.project, "test"):
        _find_fit_hooks_in_tests(job)


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    """Some hooks did not run for the sanity check, so they may count on a finished epoch."""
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
