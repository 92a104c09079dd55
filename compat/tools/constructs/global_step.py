"""`global_step` and `current_epoch`, at the moments at which Lightning 2 has other values."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding, Role, scope_of
from compat.tools.analysis.facts.counters import (
    CALLBACK,
    SCRIPT,
    counter_reads,
    epoch_end_adds_step,
    looks_like_label,
    moments_of,
)
from compat.tools.analysis.facts.fit_settings import ACCUMULATION, may_train_with
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import (
    has_loop_base,
    has_several_optimizers,
    is_manual,
    may_step_several_times,
)
from compat.tools.analysis.facts.trainers import run_arguments, trainer_calls, trainers_in
from compat.tools.analysis.syntax import UNKNOWN, calls_in, is_nothing, parameter_names
from compat.tools.constructs import epoch_end
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.emit.switches import specialized
from compat.tools.registry import Phase, fixer, release_finder

_BEFORE_THE_STEP = frozenset({
    *("training_step", "on_train_batch_start", "on_batch_start", "backward", "on_before_backward"),
    *("on_after_backward", "on_before_zero_grad", "optimizer_zero_grad", "on_before_optimizer_step"),
    *("configure_gradient_clipping", "optimizer_step", "toggle_optimizer", "untoggle_optimizer"),
})  # fmt: skip
_AFTER_THE_STEP = frozenset({"on_train_batch_end", "on_batch_end"})
_EPOCH_ENDS = frozenset({"on_train_epoch_end", "on_epoch_end", "training_epoch_end"})
_AHEAD_OF_TRAINING = frozenset({
    *("configure_optimizers", "on_fit_start", "on_pretrain_routine_start", "on_pretrain_routine_end"),
    *("on_sanity_check_start", "on_sanity_check_end", "on_train_start", "prepare_data", "setup", "on_load_checkpoint"),
})  # fmt: skip
_EPOCH_STARTS = frozenset({"on_train_epoch_start", "on_epoch_start", "train_dataloader"})
_AFTER_TRAINING = frozenset({"on_train_end", "on_fit_end", "teardown", SCRIPT})
_VALIDATING = ("validation_", "on_validation_")


@release_finder
def find(project: Project) -> Iterator[RawFinding]:
    """The first read in each method of a module."""
    if not project.release.step_is_counted_late:
        return
    firsts = {scope_of(read): read for read, _ in reversed(counter_reads(project, "global_step"))}
    for scope, read in firsts.items():
        name, cls = getattr(scope.node, "name", ""), project.class_of(read)
        if cls is None or cls.role is not Role.MODULE or cls.methods.get(name) is not scope.node:
            continue
        if any(map(may_step_several_times, cls.family)):
            message = "Lightning 2's `global_step` counts every optimizer's step, where this release counted batches"
            yield RawFinding(codes.STEP_COUNTER, read, "global_step", message, only_if_old=True)
        elif name.startswith(_VALIDATING):
            message = "In validation, Lightning 2's `global_step` is one more than this release's was"
            yield RawFinding(codes.STEP_COUNTER, read, "global_step", message, "`global_step - 1`", only_if_old=True)


@fixer(Phase.REVIEW)
def count_epoch_ends(job: Job) -> None:
    for cls, hook in job.project.methods("training_epoch_end"):
        is_counted_by_base = calls_in(hook, hook.name) and any(hook.name in each.methods for each in cls.lineage()[1:])
        if epoch_end_adds_step(job.project, hook) and not is_counted_by_base:
            with job.attempt(codes.STEP_COUNTER, hook):
                if job.keeps_quirk("`global_step` no longer rises by one more at the end of each epoch.", hook):
                    job.edit.prepend(hook, f"{_helper(job, 'count_epoch_end_as_step', hook)}(self.trainer)")


@fixer(Phase.HOOKS, after=[epoch_end.rewrite_deferred])
def rewrite(job: Job) -> None:
    project = job.project
    is_file_read = False
    for name, keep in ("global_step", _keep_step), ("current_epoch", _keep_epoch):
        for node, role in counter_reads(project, name):
            with job.attempt(codes.STEP_COUNTER, node):
                moments = moments_of(project, node)
                if _takes_files_counters(project) and _may_follow_loading(project, node, moments):
                    is_file_read |= _call_helper(job, node, f"old_{name}")
                else:
                    keep(job, node, role, moments)
    for cls in trained_roots(project) if is_file_read else ():
        with job.attempt(codes.STEP_COUNTER, cls.node):
            own = [name for hook in cls.definitions("on_load_checkpoint") for name in parameter_names(hook)]
            line = f"{_helper(job, 'note_evaluated_file', cls.node)}(self, {own[0] if own else 'checkpoint'})"
            extend_hook(job, cls, "on_load_checkpoint", line)
    _keep_estimates(job)
    for call in project.lightning_calls("GradientAccumulationScheduler") if job.release.first_epoch else ():
        message = (
            f"Lightning {job.release.version} numbered epochs from 1 here, and Lightning 2 does so from 0. Subtract 1 "
            "from each epoch in the schedule, and pass --force-switch"
        )
        job.todo(codes.STEP_COUNTER, call, message)


def _keep_step(job: Job, node: ast.Attribute, role: Role, moments: frozenset[str]) -> None:
    project, release = job.project, job.release
    if not release.step_is_counted_late:
        return
    modules = _modules_of(project, node)
    accumulates = any(may_train_with(project, cls, ACCUMULATION) for cls in modules)
    counts_each_step = any(
        is_manual(cls) or (has_several_optimizers(project, cls) and not has_loop_base(cls)) for cls in modules
    )
    is_copy = role is Role.MODULE and release.module_counters_are_copies and release.step_counts != "fetches"
    counts_alike = not counts_each_step and (
        release.step_counts == "accumulated_steps" or (release.step_counts == "batches" and not accumulates)
    )
    same = _BEFORE_THE_STEP | _AHEAD_OF_TRAINING
    if not is_copy:
        same |= _EPOCH_STARTS | _AFTER_TRAINING | {each for each in moments if _is_evaluation(each)}
        same |= set() if release.counts_last_step_late else _EPOCH_ENDS
    if "on_epoch_start" in release.evaluation_stages or "on_epoch_end" in release.evaluation_stages:
        same -= {"on_epoch_start", "on_epoch_end"}
    if moments <= same and counts_alike:
        return
    if moments <= _AFTER_THE_STEP and counts_alike and not accumulates:
        if _is_kept(job, node):
            job.edit.replace(node, f"{job.edit.code(node)} - 1")
    elif is_copy and not all(each in _BEFORE_THE_STEP | _AFTER_THE_STEP or "validation" in each for each in moments):
        _call_helper(job, node, "step_of_last_batch")
    else:
        _call_helper(job, node, "old_global_step")


def _keep_epoch(job: Job, node: ast.Attribute, role: Role, moments: frozenset[str]) -> None:
    project, release = job.project, job.release
    fits = trainer_calls(project, "fit")
    may_follow_fit = any(
        each in _AFTER_TRAINING
        or each == CALLBACK
        or _is_evaluation(each)
        or (each.startswith(_VALIDATING) and bool(trainer_calls(project, "validate")))
        for each in moments
    )
    is_handed_on = moments == {CALLBACK} and project.class_of(node) is not None
    is_ahead = any(scope_of(fit) is scope_of(node) for fit in fits) and all(node.lineno < fit.lineno for fit in fits)
    differs = may_follow_fit and not (release.counts_finished_epochs or is_handed_on or is_ahead)
    # The training loader was asked for again before the epoch's number was set, so it saw that of the last epoch.
    lags = "train_dataloader" in moments and release.reloads_training == "before_epoch_is_set"
    if "train_dataloader" in moments and not lags:
        differs = False  # between two epochs, the helper would take the fit to be over
    if differs or lags or release.first_epoch:
        _call_helper(job, node, "old_current_epoch")


def _modules_of(project: Project, node: ast.Attribute) -> list[Class]:
    """Those that may be in training when `node` is evaluated."""
    owner, roots = project.class_of(node), trained_roots(project)
    return [cls for cls in roots if owner in cls.family] or roots


def _is_evaluation(moment: str) -> bool:
    """Outside a fit."""
    return moment.removeprefix("on_").startswith(("test", "predict"))


def _may_follow_loading(project: Project, node: ast.Attribute, moments: frozenset[str]) -> bool:
    """It is read in a test or a prediction, or by the script after one."""
    runs = trainer_calls(project, "test", "predict") if SCRIPT in moments else []
    is_after = any(scope_of(run) is scope_of(node) and run.lineno < node.lineno for run in runs)
    return is_after or any(map(_is_evaluation, moments))


def _takes_files_counters(project: Project) -> bool:
    """A test may load a checkpoint, and the release then took both counters from it."""
    given = [run_arguments(run) for run in trainer_calls(project, "test", "predict")]
    loads = any(not is_nothing(each.get("ckpt_path")) or "model" not in each for each in given)
    return project.release.evaluation_takes_counters and loads


def _keep_estimates(job: Job) -> None:
    project = job.project
    is_bounded = any(
        each.may_set("max_steps") and (each.value("max_epochs") in (None, -1, UNKNOWN)) for each in trainers_in(project)
    )
    for node in (
        project.attributes("estimated_stepping_batches") if is_bounded and job.release.estimates_one_epoch else ()
    ):
        difference = "Without `max_epochs`, this estimate is now `max_steps`, and no longer at most one epoch's steps."
        with job.attempt(codes.STEP_COUNTER, node):
            if job.keeps_quirk(difference, node):
                job.edit.replace(node, f"{_helper(job, 'old_estimated_steps', node)}({job.edit.code(node.value)})")


def _is_kept(job: Job, node: ast.Attribute) -> bool:
    """A value that only labels a report is a quirk. Any other is kept even under --idiomatic."""
    difference = f"This report is now labelled with Lightning 2's `{node.attr}`, which has another value here."
    return not looks_like_label(job.project, node) or job.keeps_quirk(difference, node)


def _call_helper(job: Job, node: ast.Attribute, name: str) -> bool:
    if is_kept := _is_kept(job, node):
        job.edit.replace(node, f"{_helper(job, name, node)}({job.edit.code(node.value)})")
    return is_kept


def _helper(job: Job, name: str, user: ast.expr | ast.stmt) -> str:
    project, release = job.project, job.release
    switches = {
        "COUNTS_OPTIMIZER_STEPS": not release.step_is_counted_late,
        "COUNTS_BATCHES": release.step_counts in ("fetches", "batches"),
        "STARTS_AT_ONE": release.step_counts == "fetches",
        "COUNTS_LAST_STEP_LATE": release.counts_last_step_late,
        "COUNTS_FINISHED_EPOCHS": release.counts_finished_epochs,
        "EPOCHS_START_AT_ONE": release.first_epoch,
        "TAKES_FILES_COUNTERS": _takes_files_counters(project),
        "EPOCH_END_ADDS_STEP": project.calls("count_epoch_end_as_step"),
    }
    return job.edit.helper(name, specialized("counters", switches), user)
