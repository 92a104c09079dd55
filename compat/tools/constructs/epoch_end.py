"""`*_epoch_end(outputs)` becomes `on_*_epoch_end`, and reads a list that the steps fill."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.facts.counters import epoch_end_adds_step
from compat.tools.analysis.facts.hooks import (
    STAGES,
    calls_itself,
    epoch_end_names,
    old_hooks,
    require_called,
    stage_hook,
    step_end_names,
)
from compat.tools.analysis.facts.inheritance import definers, is_first_definer, uses_of_method
from compat.tools.analysis.facts.metrics import log_calls
from compat.tools.analysis.facts.order import callbacks_wait_for, epoch_end_helper, shares_state_with_later_hook
from compat.tools.analysis.facts.returns import final_returns, gives_nothing
from compat.tools.analysis.syntax import CannotRewrite, parameter_names, returns_nothing, uses_of, words_in
from compat.tools.constructs import hook_signatures, returned_dicts, shared_hooks
from compat.tools.editing.job import Job
from compat.tools.emit.fallback import obstacle_to
from compat.tools.emit.hooks import extend_hook
from compat.tools.emit.step_outputs import EvaluationOutputs, TrainingOutputs
from compat.tools.registry import Phase, finder, fixer


def _hooks(project: Project) -> Iterator[tuple[str, Class, str, ast.stmt]]:
    """The stage, the module, and the name and definition of each."""
    for stage in STAGES:
        for cls in project.modules:
            yield from ((stage, cls, name, node) for name, node in old_hooks(project, cls, epoch_end_names(stage)))


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for _, cls, name, node in _hooks(project):
        is_refused = name.endswith("_epoch_end")
        is_helper = not is_refused and calls_itself(cls, name)
        yield RawFinding(codes.EPOCH_END, node, name, silent=not is_refused, only_if_old=is_helper)


def is_deferred(release: Release) -> bool:
    """From 0.10, early stopping looks for its monitor before a module's `on_validation_epoch_end` has run."""
    return release.has_self_log


@fixer(Phase.PREPARE, after=[returned_dicts.rewrite])
def rewrite(job: Job) -> None:
    """The plain cases. The others wait for the switch."""
    for stage, cls, hook in _ready_hooks(job):
        if not _waits_for_switch(job.project, cls, hook, stage):
            with job.attempt(codes.EPOCH_END, hook):
                obstacle_to(job, partial(_convert, job, cls, hook, stage, is_switching=False))


@fixer(Phase.SPELL_OUT, after=[returned_dicts.rewrite_deferred])
def join_overrides(job: Job) -> None:
    shared_hooks.join_overrides(job)


@fixer(Phase.HOOKS, after=[hook_signatures.rewrite])
def rewrite_deferred(job: Job) -> None:
    for stage, cls, hook in _ready_hooks(job):
        with job.attempt(codes.EPOCH_END, hook):
            _convert(job, cls, hook, stage, is_switching=True)


def _ready_hooks(job: Job) -> Iterator[tuple[str, Class, Function]]:
    """Without those that still return something for the logger."""
    project = job.project
    for stage, cls, _, hook in _hooks(project):
        if isinstance(hook, Function):
            is_bare = all(gives_nothing(project, each.value) for each in final_returns(project, hook))
            if is_bare or not job.release.reads_logging_keys:
                yield stage, cls, hook


def _waits_for_switch(project: Project, cls: Class, hook: Function, stage: str) -> bool:
    """Ahead of the switch, its successor might not be called, or run after hooks that it has to precede."""
    release = project.release
    # A release that lacked the successor calls it only in code that shows a sign of Lightning 2.
    is_heard = "on_train_epoch_end" in release.module_hooks or any(log_calls(cls.node) for cls in project.modules)
    if is_deferred(release) or not is_heard or len(definers(cls, hook.name)) > 1 or epoch_end_adds_step(project, hook):
        return True
    # Without an epoch end, the release would report each output of the step.
    is_unread = stage != "training" and release.step_outputs_are_results and not _outputs_in(hook)
    if is_unread and not all(map(returns_nothing, cls.definitions(f"{stage}_step"))):
        return True
    return shares_state_with_later_hook(project, hook) or callbacks_wait_for(project, cls, hook, stage)


def _outputs_in(hook: Function) -> str:
    """The name of its parameter, if it reads that."""
    name = next(iter(parameter_names(hook)), "")
    return name if any(isinstance(use.ctx, ast.Load) for use in uses_of(name, hook)) else ""


def _defaults_as_variables(job: Job, hook: Function) -> list[str]:
    """For the parameters after `outputs`, such as `prefix="val"`. Lightning never passed those."""
    given = hook.args
    declared = [*given.posonlyargs, *given.args]
    defaults = [*zip(reversed(declared[2:]), reversed(given.defaults), strict=False)][::-1]
    defaults += [(each, value) for each, value in zip(given.kwonlyargs, given.kw_defaults, strict=True) if value]
    values = {each.arg: job.edit.code(value) for each, value in defaults}
    values |= {given.kwarg.arg: "{}"} if given.kwarg else {}
    return [f"{name} = {value}" for name, value in values.items() if uses_of(name, hook)]


def _convert(job: Job, cls: Class, hook: Function, stage: str, *, is_switching: bool) -> None:
    _require_plain_case(job, cls, hook, stage)
    edit, name, is_training = job.edit, stage_hook(stage, "epoch_end"), stage == "training"
    if outputs := _outputs_in(hook):
        collector = TrainingOutputs if is_training else EvaluationOutputs
        edit.prepend(hook, *collector(job, cls, hook, stage, outputs, is_switching).collect())
    edit.prepend(hook, *_defaults_as_variables(job, hook))
    edit.set_parameters(hook, "self")
    # `on_epoch_end` joins the same hook later, on one side or the other of this call.
    is_joined = cls.definitions(name) or (is_training and cls.definitions("on_epoch_end"))
    if is_joined or callbacks_wait_for(job.project, cls, hook, stage):
        is_last = is_training and job.release.runs_before(name, "training_epoch_end")
        edit.rename(epoch_end_helper(stage), hook)
        extend_hook(job, cls, name, f"self.{epoch_end_helper(stage)}()", last=is_last, after=hook)
    else:
        edit.rename(name, hook)


def _require_plain_case(job: Job, cls: Class, hook: Function, stage: str) -> None:
    project, release, group = job.project, job.release, definers(cls, hook.name)
    require_called(release, cls, hook.name, "log its values from the step")
    advice = f"Keep the steps' outputs in a list, and read it in `{stage_hook(stage, 'epoch_end')}`"
    if other := [name for name in epoch_end_names(stage) if name != hook.name and cls.definitions(name)]:
        raise CannotRewrite(f"Some classes here have `{hook.name}` and others `{other[0]}`. Give them all one name")
    extended = [stage_hook(stage, moment) for moment in ("batch_end", "epoch_end")]
    is_tangled = len(group) > 1 and any(
        not is_first_definer(each, hook.name) or each.definitions(*extended) for each in group
    )
    if is_tangled:
        raise CannotRewrite(f"A module gets `{hook.name}` from several bases. {advice}")
    if uses_of_method(project, group, hook.name)[0] or (hook.args.vararg and uses_of(hook.args.vararg.arg, hook)):
        raise CannotRewrite(f"Lightning 2 never calls `{hook.name}`, and refuses a module that has it. {advice}")
    if _outputs_in(hook) and cls.definitions(*step_end_names(stage)):
        raise CannotRewrite(
            f"`{hook.name}` reads what `{step_end_names(stage)[0]}` returns, which is not rewritten yet. "
            "Settle the TODO at that hook, and this one goes too"
        )
    if any(words_in(step) & {"TrainResult", "EvalResult"} for step in cls.reached_from(f"{stage}_step")):
        raise CannotRewrite(f"`{hook.name}` gets the steps' Results, which Lightning 2 lacks. {advice}")
