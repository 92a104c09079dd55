"""Schedulers that the release stepped in another way than Lightning 2 does."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project
from compat.tools.analysis.dicts import written_entries
from compat.tools.analysis.facts.fit_settings import listed_schedulers_wait, may_skip_schedulers
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import (
    PLATEAU,
    may_have_schedulers,
    returned_optimizers,
    stays_automatic,
)
from compat.tools.analysis.syntax import is_plain, last_name, literal
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_hook, block, extend_hook
from compat.tools.emit.loop_switches import scheduler_switches
from compat.tools.emit.switches import specialized
from compat.tools.registry import Phase, fixer

_HEADER = "def lr_scheduler_step(self, scheduler, metric)"
_AS_USUAL = "super().lr_scheduler_step(scheduler, metric)"
_TOLD_THE_EPOCH = "# Told the epoch that has just ended, the scheduler decays one epoch late, as it always did here."
_STEP_FIRST = """for config in self.trainer.lr_scheduler_configs:
    config.scheduler.step()  # schedulers stepped ahead of each epoch, the first one too"""


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project = job.project
    if not job.release.plateau_may_be_declared:
        _correct_declarations(job)
    for cls in trained_roots(project):
        if not may_have_schedulers(project, cls):
            continue
        with job.attempt(codes.HOOK_SIGNATURE, place := cls.methods.get("configure_optimizers", cls.node)):
            if job.release.schedulers_step_first and job.keeps_quirk(
                "Each decay of the learning rate now comes one epoch later.", place
            ):
                extend_hook(job, cls, "on_train_start", _STEP_FIRST)
            if stays_automatic(project, cls) and (body := _old_step(job, cls)):
                add_hook(job, cls, block(_HEADER, *body))


def _correct_declarations(job: Job) -> None:
    """The release went by a scheduler's class, whatever its dict said under `reduce_on_plateau`. Lightning 2 obeys."""
    project = job.project
    for node in (*project.nodes(ast.Dict), *project.calls("dict")):
        entries = {each.key: each.value for each in written_entries(node) or ()}
        if not {"scheduler", "reduce_on_plateau"} <= entries.keys():
            continue
        declared, scheduler = entries["reduce_on_plateau"], entries["scheduler"]
        classes = {last_name(each) for each in project.values_of(scheduler)}
        with job.attempt(codes.PLATEAU_MONITOR, declared):
            if classes == {PLATEAU} or not project.calls(PLATEAU):
                if literal(declared) is not (is_plateau := classes == {PLATEAU}):
                    job.edit.replace(declared, str(is_plateau))
            elif is_plain(scheduler):
                plateau = f"{job.edit.module_name('torch', declared)}.optim.lr_scheduler.{PLATEAU}"
                job.edit.replace(declared, f"isinstance({job.edit.code(scheduler)}, {plateau})")
            elif PLATEAU not in classes and all(each[:1].isupper() for each in classes):
                job.edit.replace(declared, "False")


def _old_step(job: Job, cls: Class) -> list[str]:
    """The body of `lr_scheduler_step`. Empty where Lightning 2's own will do."""
    project, place = job.project, cls.methods.get("configure_optimizers", cls.node)
    kinds = _kinds(project, cls)
    is_told = job.release.schedulers_get_epoch and kinds != {PLATEAU}
    if is_told and job.keeps_quirk("Each decay of the learning rate now comes one epoch earlier.", place):
        step = "scheduler.step(self.current_epoch)"
        if project.calls(PLATEAU):
            step = f"{block('if metric is None', step)}\n{block('else', 'scheduler.step(metric)')}"
        return [_TOLD_THE_EPOCH, step]
    difference = "An epoch that does not close with a validation now steps the schedulers too."
    if may_skip_schedulers(project, cls) and job.keeps_quirk(difference, place):
        code = specialized("schedulers", scheduler_switches(project, [cls]))
        arguments = "self.trainer, scheduler" + ", are_in_dicts=True" * listed_schedulers_wait(project, cls)
        return [block(f"if {job.edit.helper('scheduler_is_due', code, place)}({arguments})", _AS_USUAL)]
    if _may_be_unrelated(project, kinds) and not cls.definitions("lr_scheduler_step"):
        return ["# Without this hook, Lightning 2 refuses a scheduler that does not derive from torch's.", _AS_USUAL]
    return []


def _kinds(project: Project, cls: Class) -> set[str]:
    returned = returned_optimizers(project, cls)
    kinds = {kind for each in returned for scheduler in each.schedulers or () for kind in scheduler.kinds}
    return kinds | {"" for each in returned if each.schedulers is None}


def _may_be_unrelated(project: Project, kinds: set[str]) -> bool:
    """One of them may be a class of the project's that has no base."""
    plain = [cls for cls in project.classes if all(last_name(each) == "object" for each in cls.node.bases)]
    return any(
        cls.name in kinds
        or ("" in kinds and "sched" in cls.name.lower() and {"step", "state_dict"} <= cls.methods.keys())
        for cls in plain
    )
