"""Schedulers that the release stepped in another way than Lightning 2 does."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class
from compat.tools.analysis.dicts import loose_content
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import (
    PLATEAU,
    has_several_optimizers,
    returned_optimizers,
    scheduler_intervals,
)
from compat.tools.analysis.facts.trainers import run_arguments, trainers_of
from compat.tools.analysis.syntax import CannotRewrite, last_name, returns_of
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_hook
from compat.tools.registry import Phase, fixer

_TOLD_THE_EPOCH = """def lr_scheduler_step(self, scheduler, metric):
    # Told the epoch that has just ended, the scheduler decays one epoch late, as it always did here.
    scheduler.step(self.current_epoch)"""
_OWN_CLASS = """def lr_scheduler_step(self, scheduler, metric):
    scheduler.step()"""


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project = job.project
    unrelated = {
        cls.name for cls in project.classes if not [each for each in cls.node.bases if last_name(each) != "object"]
    }
    for cls in trained_roots(project):
        if _waits_for_validation(job, cls) and "epoch" in scheduler_intervals(project, cls):
            _find_skipped_steps(job, cls)
        returned = [] if has_several_optimizers(project, cls) else returned_optimizers(project, cls)
        kinds = {kind for each in returned for scheduler in each.schedulers or () for kind in scheduler.kinds}
        kinds |= {"" for each in returned if each.schedulers is None}
        is_told = job.release.schedulers_get_epoch and kinds - {PLATEAU}
        if is_told or (kinds & unrelated and not cls.definitions("lr_scheduler_step")):
            with job.attempt(codes.HOOK_SIGNATURE, cls.methods.get("configure_optimizers", cls.node)):
                if PLATEAU in kinds or ("" in kinds and project.calls(PLATEAU)):
                    raise CannotRewrite("Define lr_scheduler_step, and step each kind of scheduler as the release did")
                add_hook(job, cls, _TOLD_THE_EPOCH if is_told else _OWN_CLASS)


def _waits_for_validation(job: Job, cls: Class) -> bool:
    release = job.release
    if release.schedulers_follow_epoch or release.schedulers_step_in_batch:
        return False
    return release.schedulers_without_closing_validation != "always" or _misses_its_turn(job, cls)


def _misses_its_turn(job: Job, cls: Class) -> bool:
    """A scheduler in a list of dicts, in every epoch without validation."""
    returned = [each.value for hook in cls.definitions("configure_optimizers") for each in returns_of(hook)]
    items = [item for value in returned if isinstance(value, ast.List | ast.Tuple) for item in value.elts]
    return job.release.dict_schedulers_need_validation and any(loose_content(job.project, item) for item in items)


def _find_skipped_steps(job: Job, cls: Class) -> None:
    settings = ["check_val_every_n_epoch"]
    settings += ["val_check_interval"] * (job.release.schedulers_without_closing_validation == "no_validation")
    has_loader = job.project.methods("val_dataloader", of=job.project.classes)
    for trainer in trainers_of(job.project, cls):
        is_given = any("val_dataloaders" in run_arguments(run) for run in trainer.runs)
        never_steps = _misses_its_turn(job, cls) and not (trainer.validates and (has_loader or is_given))
        if never_steps or (trainer.validates and any(map(trainer.sets, settings))):
            message = "An epoch that ended without validation did not step the schedulers. Now it does"
            job.todo(codes.TRAINER_ARGUMENT, trainer.call, message)
