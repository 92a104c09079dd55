"""Training that goes by `global_step`, where Lightning 2 counts it in another way."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding, Role, scope_of
from compat.tools.analysis.facts.counters import steering_reads, steers_training, step_reads
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import has_several_optimizers, is_manual, may_step_several_times
from compat.tools.analysis.facts.trainers import trainers_of
from compat.tools.analysis.kinds import kind_of, looks_like_trainer
from compat.tools.analysis.syntax import CannotRewrite
from compat.tools.constructs import epoch_end
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer, release_finder

_AFTER_THE_STEP = ("on_train_batch_end", "on_batch_end")
_WITHIN_A_BATCH = ("training_step", "on_train_batch_start", "on_batch_start", "on_after_backward", *_AFTER_THE_STEP)
_EPOCH_ENDS = ("on_train_epoch_end", "on_epoch_end")
_VALIDATING = ("validation_", "on_validation_")
_BATCHES = "fit_loop.total_batch_idx"


@release_finder
def find(project: Project) -> Iterator[RawFinding]:
    """The first read in each method. Most only label a report, and those are not rewritten."""
    if project.release.step_counts == "optimizer_steps":
        return
    reads = [(cls, read) for cls, read in step_reads(project) if kind_of(project, read.value)]
    firsts = {scope_of(read): (cls, read) for cls, read in reversed(reads)}
    for scope, (cls, read) in firsts.items():
        name = getattr(scope.node, "name", "")
        if cls.role is not Role.MODULE or cls.methods.get(name) is not scope.node:
            continue
        if any(map(may_step_several_times, cls.family)):
            message = "Lightning 2's `global_step` counts every optimizer's step, where this release counted batches"
            yield RawFinding(codes.STEP_COUNTER, read, "global_step", message, only_if_old=True)
        elif name.startswith(_VALIDATING):
            message = "In validation, Lightning 2's `global_step` is one more than this release's was"
            yield RawFinding(codes.STEP_COUNTER, read, "global_step", message, "`global_step - 1`", only_if_old=True)


@fixer(Phase.HOOKS, after=[epoch_end.rewrite_deferred])
def rewrite(job: Job) -> None:
    project = job.project
    if job.release.step_counts == "optimizer_steps":
        return
    reads = {node: cls for cls in trained_roots(project) for node in steering_reads(project, cls)}
    for node, cls in reads.items():
        with job.attempt(codes.STEP_COUNTER, node):
            _keep_count(job, cls, node)
    if job.release.first_epoch:
        for use in (*project.attributes("current_epoch"), *project.lightning_calls("GradientAccumulationScheduler")):
            job.todo(codes.STEP_COUNTER, use, "This release counted epochs from 1. Lightning 2 counts them from 0")
    if any(project.class_of(node) is None for node in project.attributes("current_epoch")):
        job.note("After a fit, `current_epoch` is one more than it was.")
    if project.attributes("global_step"):
        job.note("During validation and at an epoch's end, `global_step` may be one more than it was.")


def _keep_count(job: Job, cls: Class, node: ast.Attribute) -> None:
    project, counts, function = job.project, job.release.step_counts, job.project.function_of(node)
    accumulates = any(each.sets("accumulate_grad_batches") for each in trainers_of(project, cls))
    if counts == "fetches":
        raise CannotRewrite(f"In Lightning 2, `global_step` starts at 0, not at 1. Use trainer.{_BATCHES} + 1")
    if has_several_optimizers(project, cls) or is_manual(cls):
        if accumulates or not _runs_only_in(job, node, _WITHIN_A_BATCH):
            raise CannotRewrite(
                f"In Lightning 2, `global_step` counts the steps of every optimizer. Use trainer.{_BATCHES}"
            )
        trainer = job.edit.code(node.value) + ".trainer" * (not looks_like_trainer(project, node.value))
        job.edit.replace(node, f"{trainer}.{_BATCHES}")
    elif counts == "batches" and any(each.may_set("accumulate_grad_batches") for each in trainers_of(project, cls)):
        raise CannotRewrite(
            f"In Lightning 2, `global_step` counts the optimizer's steps, not batches. Use trainer.{_BATCHES}"
        )
    elif accumulates and not job.release.steps_on_leftover_batches:
        raise CannotRewrite(
            "In Lightning 2, `global_step` also counts batches left over from accumulation. Count the steps"
        )
    elif function and _runs_in(job, node, _in_validation(job)) and steers_training(project, function):
        raise CannotRewrite("In Lightning 2, `global_step` is one more during a validation. Subtract that there")
    elif _runs_in(job, node, _AFTER_THE_STEP):
        if accumulates or not _runs_only_in(job, node, _AFTER_THE_STEP):
            raise CannotRewrite(
                "In Lightning 2, `global_step` has been raised when a batch with a step ends. Subtract that"
            )
        job.edit.replace(node, f"{job.edit.code(node)} - 1")
    elif job.release.counts_last_step_late and _runs_in(job, node, _EPOCH_ENDS):
        if not _runs_only_in(job, node, _EPOCH_ENDS):
            raise CannotRewrite("In Lightning 2, `global_step` is one more when an epoch ends. Subtract that there")
        job.edit.replace(node, f"{job.edit.code(node)} - 1")


def _in_validation(job: Job) -> tuple[str, ...]:
    names = {*job.release.module_hooks, *job.release.callback_hooks, "on_validation_epoch_end"}
    events = (stage for stage in job.release.evaluation_stages if stage.startswith("on_"))
    return (*(name for name in names if "validation" in name), *events)


def _runs_in(job: Job, node: ast.AST, hooks: Iterable[str]) -> bool:
    owner = job.project.class_of(node)
    return owner is not None and job.project.function_of(node) in list(owner.reached_from(*hooks))


def _runs_only_in(job: Job, node: ast.Attribute, hooks: tuple[str, ...]) -> bool:
    others = {*job.release.module_hooks, *job.release.callback_hooks}.difference(hooks)
    others = {name for name in others if not name.startswith(("validation", "test"))}  # they do not train
    return isinstance(node.ctx, ast.Load) and _runs_in(job, node, hooks) and not _runs_in(job, node, others)
