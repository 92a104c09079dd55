"""Calls of `self.log` that Lightning 2 refuses, or reduces in another way."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Function, Project, RawFinding, Role
from compat.tools.analysis.dicts import loose_content, written_entries
from compat.tools.analysis.facts.calls import find_removed_keywords, method_calls
from compat.tools.analysis.facts.metrics import EPOCH_LEVELS, log_calls, logs_made_by, looked_up, missing_levels
from compat.tools.analysis.facts.returns import looks_like_loss, looks_like_number
from compat.tools.analysis.syntax import (
    CannotRewrite,
    arguments_of,
    last_name,
    literal,
    quoted,
    spreads,
    text_of,
    unused_name,
    within,
)
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, Phase, finder, fixer

_GONE = ("tbptt_reduce_fx", "tbptt_pad_token", "sync_dist_op")
_CLOSED_HOOKS = (
    *("setup", "teardown", "configure_optimizers", "on_fit_start", "on_fit_end", "on_save_checkpoint"),
    *("on_train_end", "on_validation_end", "on_test_end", "on_sanity_check_start", "on_sanity_check_end"),
    *("on_load_checkpoint", "prepare_data", "train_dataloader", "val_dataloader", "test_dataloader"),
)
_EPOCH_HOOKS = tuple(
    f"on_{stage}_{moment}"
    for stage in ("train", "validation", "test")
    for moment in ("start", "epoch_start", "epoch_end")
)
_IN_A_BATCH = (
    *("on_batch_start", "on_train_batch_start", "on_batch_end", "on_train_batch_end", "on_before_backward"),
    *("on_after_backward", "on_before_optimizer_step", "on_before_zero_grad"),
)
_REDUCTIONS = ("mean", "sum", "max", "min")
_LEVELS_FROM = {"log": 4, "log_dict": 3}  # the position of `on_step`


REMEDIES[codes.FIT_ARGUMENT] |= {
    "sync_dist_op": "`reduce_fx`",
    "tbptt_reduce_fx tbptt_pad_token": "a reduction in your own loop, as in LC106",
    "log": "`self.log_dict(...)`",
}


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for name in _LEVELS_FROM:
        yield from find_removed_keywords(project, Role.MODULE, name, *_GONE)
    for call in method_calls(project, Role.MODULE, "log"):
        if len(call.args) > 1 and isinstance(call.args[1], ast.Dict):
            message = "Lightning 2's `log` does not take a dict"
            yield RawFinding(codes.FIT_ARGUMENT, call.args[1], "log", message)


@fixer(Phase.SPELL_OUT)
def keep_default_levels(job: Job) -> None:
    """In most hooks of a training batch, a value was for the epoch by default. In Lightning 2 it is for the step."""
    project, release = job.project, job.release
    if not release.logs_by_hook or release.hooks_that_log_steps is None:
        return
    names = [x for x in _IN_A_BATCH if x not in (*release.hooks_that_log_steps, *release.hooks_that_lose_logs)]
    calls = [call for cls in (*project.modules, *project.callbacks) for call in logs_made_by(project, cls, *names)]
    of_steps = {call for cls in project.modules if calls for call in logs_made_by(project, cls, "training_step")}
    for call in (each for each in dict.fromkeys(calls) if each not in of_steps and not spreads(each)):
        if (missing := missing_levels(call)) and job.keeps_quirk(
            "This value is now logged on each step. Before, it was logged as the epoch's mean.", call
        ):
            with job.attempt(codes.FIT_ARGUMENT, call):
                job.edit.arguments(call, {}, missing)


@fixer(Phase.SPELL_OUT)
def drop_unheard_monitor(job: Job) -> None:
    """Up to 1.0 nothing heard what these hooks logged, but a checkpoint would now go by their `val_loss`."""
    if job.release.has_self_log and not job.release.logs_by_hook:
        owners = [*job.project.modules, *job.project.callbacks]
        for _, hook in job.project.methods(*_EPOCH_HOOKS, "on_epoch_end", of=owners):
            for call in (each for each in log_calls(hook) if each.args and text_of(each.args[0]) == "val_loss"):
                with job.attempt(codes.FIT_ARGUMENT, call):
                    job.edit.replace(call.args[0], quoted("val_loss_unwatched"))
                    job.note(
                        f"Lightning {job.release.version} threw away what `{hook.name}` logged, so no checkpoint went "
                        "by this `val_loss`. It is renamed to `val_loss_unwatched`, so that the same checkpoint is "
                        "still chosen.",
                        call,
                    )


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project = job.project
    owners = [*project.modules, *project.callbacks]
    hooks = project.methods(*_CLOSED_HOOKS, of=owners) if job.release.self_log_counts != "live" else []
    refused = {call: hook for _, hook in hooks for call in log_calls(hook)}
    for call, hook in refused.items():
        with job.attempt(codes.FIT_ARGUMENT, call):
            _drop_unheard(job, call, hook)
    for call in (call for cls in owners for call in log_calls(cls.node) if call not in refused):
        with job.attempt(codes.FIT_ARGUMENT, call):
            _update(job, call)
    for _, hook in project.methods(*_EPOCH_HOOKS, of=owners):
        for call in log_calls(hook):
            with job.attempt(codes.FIT_ARGUMENT, call):
                _drop_refused_levels(job, call, hook.name)


def _drop_unheard(job: Job, call: ast.Call, hook: Function) -> None:
    """Up to 1.0, what such a hook logged was thrown away."""
    statement = job.project.parent(call)
    if job.release.logs_by_hook or not isinstance(statement, ast.Expr) or len(within(call, ast.Call)) > 1:
        raise CannotRewrite(
            f"Lightning 2 refuses self.log in `{hook.name}`. Log this in a step or at an epoch's end, "
            "or pass it to self.logger.log_metrics"
        )
    job.edit.instead(statement)
    job.note(
        f"Lightning {job.release.version} threw away what `{hook.name}` logged, and Lightning 2 refuses self.log "
        "there. So the self.log call has been removed, and no logged value is lost.",
        hook,
    )


def _drop_refused_levels(job: Job, call: ast.Call, hook: str) -> None:
    """Such a hook has only the epoch's value."""
    given = arguments_of(call, ["name", *[""] * (_LEVELS_FROM[last_name(call)] - 1), *EPOCH_LEVELS])
    for name, allowed in EPOCH_LEVELS.items():
        if name in given and job.project.constant(given[name]) not in (None, allowed):
            if looked_up(job.project) & {f"{text_of(given.get('name'))}_{end}" for end in ("step", "epoch")}:
                raise CannotRewrite(
                    f"In `{hook}`, Lightning 2 refuses any `{name}` but {allowed}. Leave it out, and look the value "
                    "up without `_step` or `_epoch`"
                )
            job.edit.replace(given[name], str(allowed))


def _update(job: Job, call: ast.Call) -> None:
    gone = [each for each in call.keywords if each.arg in _GONE]
    needless = [each.value for each in gone if each.arg != "sync_dist_op" or literal(each.value) in ("mean", "avg")]
    job.edit.arguments(call, dict.fromkeys(needless, ()))
    given = arguments_of(call, ("name", "value"))
    if "reduce_fx" in given and job.release.self_log_counts != "live":
        _name_reduction(job, given["reduce_fx"])
    if last_name(call) != "log" or not given.keys() >= {"name", "value"}:
        return
    value = given["value"]
    is_dict = loose_content(job.project, value) is not None
    is_told = is_dict or looks_like_number(job.project, value) or looks_like_loss(job.project, value)
    seen = [each.arguments.get("value") for each in job.seen.calls(call)] if job.seen and not is_told else []
    if is_dict or any(isinstance(each, dict) for each in seen):
        _log_entries(job, call, given["name"], value)


def _name_reduction(job: Job, reducer: ast.expr) -> None:
    library, _, name = job.project.dotted(reducer).rpartition(".")
    if library == "numpy" and name in _REDUCTIONS:
        job.edit.replace(reducer, quoted(name))
    elif isinstance(reducer, ast.Lambda) or (library and name not in _REDUCTIONS):
        raise CannotRewrite(
            "Lightning 2's self.log reduces only by mean, sum, max or min. Keep the values in a list, and log what "
            "this function makes of them at the epoch's end"
        )


def _log_entries(job: Job, call: ast.Call, name: ast.expr, value: ast.expr) -> None:
    """Lightning 2's `log` takes no dict, so each entry gets a name of its own."""
    edit, entries = job.edit, written_entries(value) or []
    if call.args[:2] != [name, value] or not isinstance(call.func, ast.Attribute):
        raise CannotRewrite(
            "Lightning 2's self.log takes no dict. Pass it to self.log_dict, with the name before each key"
        )
    text = text_of(name)
    if text is not None and entries and all(each.key for each in entries):
        code = ", ".join(f"{quoted(f'{text}/{each.key}')}: {edit.code(each.value)}" for each in entries)
    else:
        key, item = (unused_name(each, call) for each in ("key", "value"))
        start = edit.operand(name) + ' + "/"' if text is None else quoted(f"{text}/")
        code = f"{start} + str({key}): {item} for {key}, {item} in {edit.operand(value)}.items()"
    edit.rename("log_dict", call.func)
    edit.arguments(call, {name: (), value: [f"{{{code}}}"]})
    job.note("Lightning 2's self.log takes no dict, so each entry is now a curve of its own, named `name/key`.", call)
