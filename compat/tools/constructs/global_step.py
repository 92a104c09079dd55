"""Training that goes by `global_step`, where Lightning 2 counts it in another way."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding, Role, scope_of
from compat.tools.analysis.facts.counters import steers_training, step_reads
from compat.tools.analysis.facts.hooks import reached_from, trained_roots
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
    firsts = {
        scope_of(node): node for node in reversed(project.attributes("global_step")) if kind_of(project, node.value)
    }
    for scope, read in firsts.items():
        cls, name = project.class_of(read), getattr(scope.node, "name", "")
        if cls is None or cls.role is not Role.MODULE or cls.methods.get(name) is not scope.node:
            continue
        if any(may_step_several_times(project, each) for each in project.family(cls)):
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
    reads = {node: cls for cls in trained_roots(project) for node in step_reads(project, cls)}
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
    project, counts = job.project, job.release.step_counts
    accumulates = any(each.sets("accumulate_grad_batches") for each in trainers_of(project, cls))
    if counts == "fetches":
        raise CannotRewrite(f"In Lightning 2, `global_step` starts at 0, not at 1. Use trainer.{_BATCHES} + 1")
    if has_several_optimizers(project, cls) or is_manual(project, cls):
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
    elif project.function_of(node) in _reached(job, node, _in_validation(job)) and _is_for_training(job, node):
        raise CannotRewrite("In Lightning 2, `global_step` is one more during a validation. Subtract that there")
    elif project.function_of(node) in _reached(job, node, _AFTER_THE_STEP):
        if accumulates or not _runs_only_in(job, node, _AFTER_THE_STEP):
            raise CannotRewrite(
                "In Lightning 2, `global_step` has been raised when a batch with a step ends. Subtract that"
            )
        job.edit.replace(node, f"{job.edit.code(node)} - 1")
    elif job.release.counts_last_step_late and project.function_of(node) in _reached(job, node, _EPOCH_ENDS):
        if not _runs_only_in(job, node, _EPOCH_ENDS):
            raise CannotRewrite("In Lightning 2, `global_step` is one more when an epoch ends. Subtract that there")
        job.edit.replace(node, f"{job.edit.code(node)} - 1")


def _in_validation(job: Job) -> tuple[str, ...]:
    names = {*job.release.module_hooks, *job.release.callback_hooks, "on_validation_epoch_end"}
    events = (stage for stage in job.release.evaluation_stages if stage.startswith("on_"))
    return (*(name for name in names if "validation" in name), *events)


def _is_for_training(job: Job, node: ast.AST) -> bool:
    function = job.project.function_of(node)
    return function is not None and steers_training(job.project, function)


def _reached(job: Job, node: ast.AST, hooks: tuple[str, ...]) -> list[ast.AST]:
    owner = job.project.class_of(node)
    return list(reached_from(owner, *hooks)) if owner else []


def _runs_only_in(job: Job, node: ast.Attribute, hooks: tuple[str, ...]) -> bool:
    others = tuple(name for name in (*job.release.module_hooks, *job.release.callback_hooks) if name not in hooks)
    others = tuple(name for name in others if not name.startswith(("validation", "test")))  # they do not train
    function = job.project.function_of(node)
    is_read = isinstance(node.ctx, ast.Load)
    return is_read and function in _reached(job, node, hooks) and function not in _reached(job, node, others)
