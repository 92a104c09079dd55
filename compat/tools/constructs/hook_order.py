"""Hooks that Lightning 2 would call in another order keep the old one, where one depends on the other."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, Role
from compat.tools.analysis.facts.hooks import STAGES, STEPS, stage_hook, trained_roots
from compat.tools.analysis.facts.inheritance import definers, unused_member
from compat.tools.analysis.facts.metrics import (
    EPOCH_LEVELS,
    EPOCH_LOGGER,
    calls_helper,
    logs_made_by,
    missing_levels,
    reads_metrics,
)
from compat.tools.analysis.facts.order import callbacks_wait_for, ends_epoch_before_validation, epoch_end_helper
from compat.tools.analysis.facts.state import Effects, effects_of
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import (
    UNKNOWN,
    CannotRewrite,
    arguments_of,
    is_on_self,
    last_name,
    literal,
    quoted,
    receiver_of,
    spreads,
    text_of,
    within,
)
from compat.tools.constructs import removed_hooks
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import block, extend_hook
from compat.tools.emit.methods import rename_method
from compat.tools.registry import Phase, fixer

_EPOCH_END = "on_train_epoch_end"
_VALIDATION = ("validation_step", *(f"on_validation_{each}" for each in ("start", "epoch_start", "epoch_end", "end")))


@fixer(Phase.HOOKS, after=[removed_hooks.rewrite])
def end_epochs_before_validation(job: Job) -> None:
    """From 1.1.8 to 1.3, a training epoch's closing hooks ran ahead of its validation."""
    project = job.project
    if not (ends_epoch_before_validation(job.release) and project.methods("validation_step")):
        return
    trainers = trainers_in(project)
    if (
        not job.release.last_batch_validation_closes
        and trainers
        and all(x.sets("val_check_interval") for x in trainers)
    ):
        return  # those validations came first
    for cls, hook in _hooks_that_validation_needs(project):
        if cls is (group := definers(cls, _EPOCH_END))[0]:
            with job.attempt(codes.EPOCH_END, hook):
                _call_after_last_batch(job, group)


def _hooks_that_validation_needs(project: Project) -> list[tuple[Class, Function]]:
    """Those that share state with a validation, or with a later hook that does."""
    later = project.methods(*_VALIDATION, of=[*project.callbacks, *project.modules])
    needs = [(cls, effects_of(cls, hook, runs_model=hook.name in STEPS)) for cls, hook in later]
    found = []
    for cls, hook in project.methods(_EPOCH_END, of=[*project.modules, *reversed(project.callbacks)]):
        effects = effects_of(cls, hook)
        if any(_may_meet(cls, other) and effects.shared_with(theirs) for other, theirs in needs):
            found.append((cls, hook))
            needs.append((cls, effects))
    return found


def _may_meet(one: Class, other: Class) -> bool:
    return Role.CALLBACK in (one.role, other.role) or other in one.family


def _call_after_last_batch(job: Job, group: Sequence[Class]) -> None:
    cls, project = group[0], job.project
    hook, is_callback = cls.methods[_EPOCH_END], cls.role is Role.CALLBACK
    logs = logs_made_by(project, cls, _EPOCH_END)
    is_tangled = not set(logs).isdisjoint(logs_made_by(project, cls, *STEPS)) or any(map(spreads, logs))
    is_tangled = is_tangled or any(calls_helper(each, EPOCH_LOGGER) for each in cls.reached_from(_EPOCH_END))
    if is_tangled or reads_metrics(cls, _EPOCH_END) or _changes_logged_metric(project, effects_of(cls, hook)):
        raise CannotRewrite(
            "This ran before the epoch's validation, which depends on it, and Lightning 2 runs it afterwards. It also "
            "needs the epoch's logged values, so it cannot move. Move what validation needs to `on_validation_start`"
        )
    for call in logs:
        job.edit.arguments(call, {}, missing_levels(call))
    helper = unused_member(group, "_close_training_epoch")
    rename_method(job, group, _EPOCH_END, helper)
    trainer, arguments = ("trainer", "trainer, pl_module") if is_callback else ("self.trainer", "")
    run = f"self.{helper}({arguments})"
    cut_short = f"if not {trainer}.is_last_batch:  # the epoch was cut short\n    {run}"
    job.edit.add_method(
        cls, block(f"def {_EPOCH_END}({', '.join(filter(None, ['self', arguments]))})", cut_short), hook
    )
    whole = f"if {trainer}.is_last_batch:  # ahead of validation, which `{_EPOCH_END}` now follows\n    {run}"
    extend_hook(job, cls, "on_train_batch_end", whole, last=True, after=hook)


@fixer(Phase.LOOP)
def reset_shared_metrics(job: Job) -> None:
    """A metric object that training logs was computed and reset ahead of the validation, which may use it too."""
    project = job.project
    for cls in trained_roots(project) if ends_epoch_before_validation(job.release) else ():
        validating = list(cls.reached_from("validation_step"))
        updated = {each.attr for function in validating for each in _updated_in(function)}
        logs = [call for call in logs_made_by(project, cls, "training_step") if last_name(call) == "log"]
        logs = [call for call in logs if len(call.args) > 1 and last_name(call.args[1]) in updated]
        if logs := [call for call in logs if is_on_self(call.args[1])]:
            with job.attempt(codes.EPOCH_END, logs[0]):
                lines = [line for call in logs for line in _epoch_value(job, call, validating)]
                lines += dict.fromkeys(f"{job.edit.code(call.args[1])}.reset()" for call in logs)
                code = block("if self.trainer.is_last_batch", "# Validation starts from an empty metric.", *lines)
                extend_hook(job, cls, "on_train_batch_end", code, last=True, after=cls.methods["training_step"])


def _updated_in(function: Function) -> list[ast.Attribute]:
    """The module's parts that it calls, or whose `update` it calls."""
    parts = [receiver_of(call) if last_name(call) == "update" else call.func for call in within(function, ast.Call)]
    return [each for each in parts if is_on_self(each)]


def _epoch_value(job: Job, call: ast.Call, validating: Sequence[Function]) -> list[str]:
    """Takes the epoch's value out of a call of `log`, and returns the line that logs it after the last batch."""
    given = arguments_of(call, ("name", "value", "prog_bar", "logger", *EPOCH_LEVELS))
    on_step, on_epoch = literal(given.get("on_step"), True), literal(given.get("on_epoch"), False)
    if on_epoch is False:
        return []
    name, statement = text_of(given["name"]), job.project.parent(call)
    is_plain = name and on_epoch is True and on_step is not UNKNOWN and isinstance(statement, ast.Expr)
    if not is_plain or job.project.function_of(call) in validating:
        raise CannotRewrite(
            "This metric was reset between training and validation. Lightning 2 validates before a training epoch "
            "ends, so each would count the other's batches. Give validation a metric object of its own"
        )
    if on_step:
        job.edit.replace(given["name"], quoted(f"{name}_step"))
        job.edit.replace(given["on_epoch"], "False")
    else:
        job.edit.instead(job.project.statement_of(call))
    options = "".join(f", {key}={job.edit.code(given[key])}" for key in ("prog_bar", "logger") if key in given)
    label, value = quoted(f"{name}_epoch" if on_step else name), job.edit.code(given["value"])
    return [f"self.log({label}, {value}.compute(){options}, on_step=False, on_epoch=True)"]


def _changes_logged_metric(project: Project, effects: Effects) -> bool:
    """It resets a metric object whose value for the epoch Lightning has yet to compute."""
    calls = [call for cls in trained_roots(project) for call in logs_made_by(project, cls, "training_step")]
    values = [each for call in calls if "on_epoch" in arguments_of(call) for each in call.args if is_on_self(each)]
    return any(f"`self.{each.attr}`" in effects.changed for each in values)


@fixer(Phase.TRAINER)
def keep_epoch_ends_first(job: Job) -> None:
    """A module's `*_epoch_end` ran ahead of the callbacks' hooks. This comes late, once all code has its place."""
    for stage in STAGES:
        for cls, helper in job.project.methods(epoch_end_helper(stage)):
            if callbacks_wait_for(job.project, cls, helper, stage):
                with job.attempt(codes.EPOCH_END, helper):
                    _call_before_callbacks(job, cls, helper, stage)


def _call_before_callbacks(job: Job, cls: Class, helper: Function, stage: str) -> None:
    name = stage_hook(stage, "epoch_end")
    statements = [job.project.statement_of(use) for use in job.project.references(cls, helper.name)]
    hooks = [job.project.parent(each) for each in statements]
    if not all(isinstance(each, Function) and each.name == name for each in hooks):
        raise CannotRewrite(
            f"This ran before both the validation and the callbacks' `{name}`, which depend on it, and Lightning 2 "
            "runs it after them. Move what they need to `on_train_batch_end`, under `if self.trainer.is_last_batch`"
        )
    for statement, hook in zip(statements, hooks, strict=True):
        assert isinstance(hook, ast.FunctionDef)
        job.edit.instead(hook if hook.body == [statement] else statement)
    function = job.edit.helper("call_before_callbacks", stock("hook_order"), helper)
    start = stage_hook(stage, "start" if stage == "training" else "epoch_start")
    extend_hook(job, cls, start, f'{function}(self, "{name}", self.{helper.name})', after=helper)
