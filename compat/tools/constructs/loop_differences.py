"""Code that Lightning 2's loop accepts, or refuses only as it runs, and that no rewrite keeps the same."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import OLD_PACKAGE, Role
from compat.tools.analysis.facts.optimizers import has_several_optimizers, is_manual, scheduler_intervals
from compat.tools.analysis.facts.returns import final_returns
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import calls_in, is_nothing, is_set, last_name, literal, returns_of, within
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    for find in _endings, _skipped_batches, _optimizers, _estimates, _loaders, _summaries:
        find(job)


def _endings(job: Job) -> None:
    for node in job.project.nodes(ast.Raise):
        cls = job.project.class_of(node)
        if last_name(node.exc) == "KeyboardInterrupt" and cls and cls.role:
            job.todo(codes.REMOVED_HOOK, node, "Lightning 2 ends the script here. Set trainer.should_stop instead")
    for _, hook in job.project.methods("on_batch_start", "on_train_batch_start"):
        for each in returns_of(hook):
            if literal(each.value) == -1:
                message = "Lightning 2 counts steps, validates and schedules otherwise after -1"
                job.todo(codes.REMOVED_HOOK, each, message)


def _skipped_batches(job: Job) -> None:
    if job.release.zeroes_before_backward:
        return
    for cls, step in job.project.methods("training_step"):
        for each in final_returns(job.project, step):
            if is_nothing(each.value) and not is_manual(cls):
                message = "After None, Lightning 2 steps the optimizer with no gradients. Check that"
                job.todo(codes.HOOK_SIGNATURE, each, message)
    for _, hook in job.project.methods(*job.release.module_hooks.keys() & {"on_before_zero_grad"}):
        message = "This ran after the optimizer's step, and now runs before it. Move it to on_train_batch_end"
        job.todo(codes.HOOK_SIGNATURE, hook, message)


def _optimizers(job: Job) -> None:
    for cls, hook in job.project.methods("configure_optimizers"):
        if job.release.optimizers_share_step and has_several_optimizers(job.project, cls):
            message = "One backward pass served all optimizers. Step them under manual optimization"
            job.todo(codes.OPTIMIZER_IDX, hook, message)
        if job.release.schedulers_step_first and scheduler_intervals(job.project, cls):
            message = "Schedulers were stepped ahead of each epoch. Step them once more at the start"
            job.todo(codes.HOOK_SIGNATURE, hook, message)
        for function in cls.reached_from("configure_optimizers"):
            for call in calls_in(function, "LBFGS"):
                if not job.release.zeroes_before_backward:
                    message = "Lightning 2 zeroes gradients in LBFGS's closure, so it takes other steps"
                    job.todo(codes.HOOK_SIGNATURE, call, message)
    for cls, step in job.project.methods("training_step"):
        is_whole = not cls.descendants() and all(base.startswith(OLD_PACKAGE) for base in cls.foreign_bases())
        if is_whole and not cls.definitions("configure_optimizers"):
            job.todo(codes.HOOK_SIGNATURE, step, "Lightning 2 has no default optimizer. Define configure_optimizers")


def _estimates(job: Job) -> None:
    counts_steps = any(
        each.may_set("max_steps") and each.value("max_epochs") in (None, -1) for each in trainers_in(job.project)
    )
    if counts_steps and job.release.estimates_one_epoch:
        for node in job.project.attributes("estimated_stepping_batches"):
            message = "Without max_epochs this was at most one epoch's steps. Now it is max_steps. Check the schedule"
            job.todo(codes.TRAINER_ARGUMENT, node, message)


def _loaders(job: Job) -> None:
    streams = any(last_name(base) == "IterableDataset" for cls in job.project.classes for base in cls.node.bases)
    skips_last_window = job.release.steps_on_leftover_batches and job.release.stream_end != "ends_accumulation"
    for trainer in trainers_in(job.project) if streams else ():
        if trainer.sets("limit_train_batches") and not job.release.limits_loaders_without_length:
            message = "This release trained on all of an IterableDataset, whatever the limit. Lightning 2 obeys it"
            job.todo(codes.TRAINER_ARGUMENT, trainer.call, message)
        if trainer.sets("accumulate_grad_batches") and skips_last_window:
            message = "The batches left over at the end of an IterableDataset got no step of their own. Now they do"
            job.todo(codes.TRAINER_ARGUMENT, trainer.call, message)
    owners = [*job.project.modules, *job.project.with_role(Role.DATAMODULE)]
    for cls, hook in job.project.methods("val_dataloader", of=owners):
        returns = returns_of(hook)
        is_none = any(is_nothing(each.value) for each in returns) or not (returns or any(within(hook, ast.Raise)))
        if is_none and (cls.role is Role.DATAMODULE or cls.definitions("validation_step")) and not cls.descendants():
            job.todo(codes.DATA_LOADER, hook, "Lightning 2 refuses None for a loader. Return [] to skip validation")


def _summaries(job: Job) -> None:
    if not job.release.summary_chains_layers or all(
        each.value("weights_summary") is None for each in trainers_in(job.project)
    ):
        return
    if any(node.attr.startswith("BatchNorm") for node in job.project.nodes(ast.Attribute)):
        for node in job.project.attributes("example_input_array"):
            if is_set(node):
                message = "The old summary let batch norm learn from this example; Lightning 2 does not"
                job.todo(codes.MODULE_ATTRIBUTE, node, message)
