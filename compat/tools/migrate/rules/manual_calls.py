"""A module that steps its optimizers itself: the calls that have lost an argument, and what the Trainer still did."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class
from compat.tools.migrate.facts.hooks import extend_hook, trained_roots
from compat.tools.migrate.facts.optimizers import is_manual, scheduler_intervals
from compat.tools.migrate.facts.trainers import may_enable_wrapper, trainers_of
from compat.tools.migrate.job import Job
from compat.tools.migrate.scheduler_lines import scheduler_lines
from compat.tools.migrate.syntax import Unsure, arguments_of, is_on_self, last_name, value_in

_REFUSED = ("accumulate_grad_batches", "gradient_clip_val")


def rewrite(job: Job) -> None:
    project = job.project
    for call in project.calls("manual_backward", "toggle_optimizer", "untoggle_optimizer"):
        if is_on_self(call.func) and project.class_of(call) in project.modules:
            with job.attempt(codes.FIT_ARGUMENT, call):
                _drop_index(job, call)
    for cls in trained_roots(project):
        if is_manual(project, cls):
            with job.attempt(codes.OPTIMIZER_IDX, cls.methods["training_step"]):
                _take_over(job, cls)


def _drop_index(job: Job, call: ast.Call) -> None:
    if last_name(call) == "untoggle_optimizer":
        index = arguments_of(call, ("optimizer_idx",)).get("optimizer_idx")
        if index is not None and not _is_optimizer(value_in(index)):
            job.edit.arguments(call, {index: [f"self.trainer.optimizers[{job.edit.code(value_in(index))}]"]})
    elif last_name(call) == "toggle_optimizer":
        if index := arguments_of(call, ("optimizer", "optimizer_idx")).get("optimizer_idx"):
            job.edit.arguments(call, {index: ()})
    else:
        optimizer = arguments_of(call, ("loss", "optimizer")).get("optimizer")
        if isinstance(optimizer, ast.keyword) or (optimizer is not None and _is_optimizer(optimizer)):
            job.edit.arguments(call, {optimizer: ()})


def _is_optimizer(node: ast.expr) -> bool:
    name = ast.unparse(node).lower()
    return "opt" in name and not name.endswith(("idx", "index"))


def _take_over(job: Job, cls: Class) -> None:
    project = job.project
    is_plain = "manual" in job.release.unwrapped_step_sites and not may_enable_wrapper(project, job.release)
    if job.release.lightning_optimizer_zeroes and not is_plain:
        raise Unsure("In this release optimizer.step() also zeroed the gradients. Call zero_grad() after each step")
    for trainer in trainers_of(project, cls):
        for setting in filter(trainer.sets, _REFUSED):
            raise Unsure(
                f"Lightning 2 refuses `{setting}` under manual optimization. Do that in the step", trainer.call
            )
    if job.release.steps_manual_schedulers and scheduler_intervals(project, cls):
        by_step, by_epoch = scheduler_lines(job, cls)
        step = cls.methods["training_step"]
        for header, lines in (
            ("on_train_batch_end(self, outputs, batch, batch_idx)", by_step),
            ("on_train_epoch_end(self)", by_epoch),
        ):
            if lines:
                extend_hook(job, cls, header, "\n".join(lines), last=True, after=step)
