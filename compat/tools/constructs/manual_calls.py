"""A module that steps its optimizers itself: the calls that have lost an argument, and the steps that did more."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding, Role
from compat.tools.analysis.facts.calls import find_removed_keywords, method_calls
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import is_manual
from compat.tools.analysis.facts.trainers import AUTOMATIC_ONLY, may_enable_wrapper, trainers_of
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, is_on_self, last_name
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, Phase, finder, fixer

REMEDIES[codes.FIT_ARGUMENT] |= {
    "optimizer_idx": "`self.toggle_optimizer(optimizer)`",
    "optimizer": "`self.manual_backward(loss)`",
}
_LOST = {"toggle_optimizer": "optimizer_idx", "manual_backward": "optimizer"}  # each was the second parameter


def _lost_argument(call: ast.Call) -> ast.expr | None:
    return call.args[1] if len(call.args) > 1 else arguments_of(call).get(_LOST[last_name(call)])


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for method, name in _LOST.items():
        yield from find_removed_keywords(project, Role.MODULE, method, name)
        for call in method_calls(project, Role.MODULE, method):
            if (lost := _lost_argument(call)) and lost in call.args:
                is_index = name == "optimizer_idx"
                message = f"Lightning 2's `{method}` takes no {'index' if is_index else name}"
                yield RawFinding(codes.FIT_ARGUMENT, lost, name, message, only_if_old=not is_index)


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project = job.project
    for call in project.calls(*_LOST, "untoggle_optimizer"):
        if is_on_self(call.func) and project.class_of(call) in project.modules:
            with job.attempt(codes.FIT_ARGUMENT, call):
                _drop_index(job, call)
    for cls in trained_roots(project):
        if is_manual(cls):
            with job.attempt(codes.OPTIMIZER_IDX, cls.methods["training_step"]):
                _require_same_steps(job, cls)


def _drop_index(job: Job, call: ast.Call) -> None:
    if last_name(call) == "untoggle_optimizer":
        index = arguments_of(call, ("optimizer_idx",)).get("optimizer_idx")
        if index is not None and not _is_optimizer(index):
            job.edit.arguments(call, {index: [f"self.trainer.optimizers[{job.edit.code(index)}]"]})
    elif (lost := _lost_argument(call)) and not isinstance(lost, ast.Starred):
        may_be_for_backward = last_name(call) == "manual_backward" and lost in call.args and not _is_optimizer(lost)
        job.edit.arguments(call, {} if may_be_for_backward else {lost: ()})


def _is_optimizer(node: ast.expr) -> bool:
    name = ast.unparse(node).lower()
    return "opt" in name and not name.endswith(("idx", "index"))


def _require_same_steps(job: Job, cls: Class) -> None:
    project = job.project
    is_plain = "manual" in job.release.unwrapped_step_sites and not may_enable_wrapper(project)
    if job.release.lightning_optimizer_zeroes and not is_plain:
        raise CannotRewrite(
            "In this release optimizer.step() also zeroed the gradients. Call zero_grad() after each step"
        )
    for trainer in trainers_of(project, cls):
        for setting in filter(trainer.sets, AUTOMATIC_ONLY):
            raise CannotRewrite(
                f"Lightning 2 refuses `{setting}` under manual optimization. Do that in the step", trainer.call
            )
