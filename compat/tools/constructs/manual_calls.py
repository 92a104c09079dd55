"""A module that steps its optimizers itself: the calls that have lost an argument, and the steps that did more."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding, Role
from compat.tools.analysis.facts.calls import find_removed_keywords, method_calls
from compat.tools.analysis.facts.fit_settings import ACCUMULATION, may_train_with
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import automatic_steps, has_loop_base, is_manual
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import (
    CannotRewrite,
    arguments_of,
    calls_in,
    is_on_self,
    is_set,
    last_name,
    receiver_of,
    uses_of,
    within,
)
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_class_attribute
from compat.tools.emit.loop_switches import manual_step_zeroes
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


@fixer(Phase.REVIEW)
def move_flag(job: Job) -> None:
    """`Trainer(automatic_optimization=False)` becomes an attribute of the modules that step their optimizers."""
    project, name = job.project, "automatic_optimization"
    if name not in job.release.signatures["Trainer"].names:
        return
    callers = {project.class_of(call) for call in project.calls("manual_backward")}
    trainers = [each for each in trainers_in(project) if each.given(name) is not None]
    always = {cls for each in trainers if each.value(name) is False and len(each.modules) == 1 for cls in each.modules}
    manual = [cls for cls in project.modules if cls in callers | always]
    for cls in manual:
        is_set_already = any(name in {*each.scope.bindings, *each.own_assignments} for each in cls.lineage())
        if not is_set_already and not any(each in manual for each in cls.lineage()[1:]):
            with job.attempt(codes.TRAINER_ARGUMENT, cls.node):
                add_class_attribute(job, cls, f"{name} = False")
    for trainer in trainers:
        if trainer.value(name) in (True, None) or any(is_manual(cls) or cls in manual for cls in trainer.modules):
            with job.attempt(codes.TRAINER_ARGUMENT, trainer.call):
                job.edit.arguments(trainer.call, {trainer.arguments[name]: ()})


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
                _keep_backward_unused(job, cls)
                if manual_step_zeroes(project):
                    _zero_after_steps(job, cls)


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


def _zero_after_steps(job: Job, cls: Class) -> None:
    """`optimizer.step()` waited for the end of an accumulation, and then zeroed the gradients."""
    project = job.project
    functions = [each for each in cls.reached_from("training_step") if each not in automatic_steps(cls)]
    waits = has_loop_base(cls) and may_train_with(project, cls, ACCUMULATION)
    for function in functions:
        for call in calls_in(function, "step"):
            optimizer, statement = receiver_of(call), project.statement_of(call)
            if not _is_wrapper(function, optimizer):
                continue
            if not isinstance(statement, ast.Expr) or not arguments_of(call, ("closure",)).keys() <= {"closure"}:
                raise CannotRewrite(
                    f"In Lightning {job.release.version}, `optimizer.step()` also zeroed the gradients. So that "
                    "`migrate` can add that, make this call a statement of its own, with no argument but `closure`",
                    call,
                )
            code, block = job.edit.code(optimizer), project.block_of(statement)
            following = block[block.index(statement) + 1 :][:1]
            if waits:
                arguments = [code, *map(job.edit.code, arguments_of(call, ("closure",)).values())]
                job.edit.replace(call, f"self.step_and_zero({', '.join(arguments)})")
            elif not any(ast.unparse(each).startswith(f"{ast.unparse(optimizer)}.zero_grad(") for each in following):
                job.edit.after(statement, f"{code}.zero_grad(set_to_none=False)")


def _is_wrapper(function: Function, node: ast.expr) -> bool:
    """It comes from `self.optimizers()`."""
    bindings: list[ast.Assign | ast.For] = [*within(function, ast.Assign), *within(function, ast.For)]
    sources = [
        each.value if isinstance(each, ast.Assign) else each.iter
        for each in bindings
        if any(is_set(use) for use in uses_of(last_name(node), getattr(each, "target", each)))
    ]
    texts = [ast.unparse(each) for each in (node, *sources)]
    if any("use_pl_optimizer=False" in text or "trainer.optimizers" in text for text in texts):
        return False
    return any("optimizers()" in text for text in texts) or (_is_optimizer(node) and "sched" not in texts[0].lower())


def _keep_backward_unused(job: Job, cls: Class) -> None:
    """`manual_backward` did not call an override of `backward`. Lightning 2's does."""
    for owner, hook in (
        job.project.methods("backward", of=cls.family) if job.release.manual_backward_skips_override else ()
    ):
        steps = [step for each in (owner, *owner.descendants()) if (step := each.method("training_step"))]
        are_automatic = {step in automatic_steps(cls) for _, step in steps}
        if are_automatic == {True, False}:
            raise CannotRewrite(
                "Subclasses that call `manual_backward` did not use this override, and do in Lightning 2. Move it into "
                "the classes that are optimized automatically",
                hook,
            )
        if are_automatic == {False} and job.keeps_quirk(
            "`manual_backward` now calls this override of `backward`. Before, it did not.", hook
        ):
            job.edit.rename("unused_backward", hook)
            job.note(
                "The old `manual_backward` never called this override of `backward`, and Lightning 2's would. It is "
                "renamed to `unused_backward`, so training stays as it was.",
                hook,
            )
