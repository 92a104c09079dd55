"""Calls of `self.log` that Lightning 2 refuses, or reduces in another way."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding, Role
from compat.tools.analysis.dicts import written_entries
from compat.tools.analysis.facts.calls import find_removed_keywords, method_calls
from compat.tools.analysis.facts.metrics import EPOCH_LEVELS, log_calls
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, last_name, literal, spreads
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, Phase, finder, fixer

_GONE = ("tbptt_reduce_fx", "tbptt_pad_token", "sync_dist_op")
_CLOSED_HOOKS = (
    *("setup", "teardown", "configure_optimizers", "on_fit_start", "on_fit_end", "on_save_checkpoint"),
    *("on_train_end", "on_validation_end", "on_test_end", "on_sanity_check_start", "on_sanity_check_end"),
)
_EPOCH_HOOKS = tuple(
    f"on_{stage}_{moment}"
    for stage in ("train", "validation", "test")
    for moment in ("start", "epoch_start", "epoch_end")
)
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
            yield RawFinding(codes.FIT_ARGUMENT, call.args[1], "log", message, fixable=False)


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project = job.project
    owners = [*project.modules, *project.callbacks]
    for call in (call for cls in owners for call in log_calls(cls.node)):
        with job.attempt(codes.FIT_ARGUMENT, call):
            _update(job, call)
    for _, hook in project.methods(*_CLOSED_HOOKS, of=owners) if job.release.self_log_counts != "live" else ():
        for call in log_calls(hook):
            message = f"Lightning 2 refuses self.log in `{hook.name}`. Use an epoch's hook, or logger.log_metrics"
            job.todo(codes.FIT_ARGUMENT, call, message)
    for _, hook in project.methods(*_EPOCH_HOOKS, of=owners):
        for call in log_calls(hook):
            _find_refused_levels(job, call, hook.name)
    if (
        job.release.logs_by_hook
        and job.release.training_batch_weight != "first_tensor"
        and any(project.calls("log", "log_dict"))
    ):
        job.note("A mean is now weighted by the batch's first tensor. A string ahead of that used to count instead.")


def _find_refused_levels(job: Job, call: ast.Call, hook: str) -> None:
    given = arguments_of(call, [*[""] * _LEVELS_FROM.get(last_name(call), 0), *EPOCH_LEVELS])
    for name, allowed in EPOCH_LEVELS.items():
        if name in given and job.project.constant(given[name]) not in (None, allowed):
            message = f"In `{hook}`, Lightning 2 refuses any `{name}` but {allowed}. Leave it out"
            job.todo(codes.FIT_ARGUMENT, call, message)


def _update(job: Job, call: ast.Call) -> None:
    value = arguments_of(call, ("name", "value")).get("value") if last_name(call) == "log" else None
    if value is not None and written_entries(job.project.value_of(value)) is not None:
        raise CannotRewrite(
            "Lightning 2's self.log takes no dict. Pass it to self.log_dict, with the name before each key"
        )
    gone = [each for each in call.keywords if each.arg in _GONE]
    needless = [each.value for each in gone if each.arg != "sync_dist_op" or literal(each.value) in ("mean", "avg")]
    job.edit.arguments(call, dict.fromkeys(needless, ()))


@fixer(Phase.LOOP, after=[rewrite])
def keep_means_plain(job: Job) -> None:
    """An epoch's mean in training was plain. Lightning 2 weights it by rows unless told otherwise."""
    if job.release.training_batch_weight != "one":
        return
    for cls, step in job.project.methods("training_step"):
        shared = set(cls.reached_from("validation_step", "test_step")) - {step}
        for function in cls.reached_from("training_step"):
            for call in log_calls(function) if job.project.class_of(function) is cls else ():
                given = arguments_of(call)
                may_be_said = given.keys() & {"batch_size", "reduce_fx"} or spreads(call)
                if literal(given.get("on_epoch")) is True and not may_be_said:
                    size = "1 if self.training else None" if function in shared else "1"
                    with job.attempt(codes.FIT_ARGUMENT, call):
                        job.edit.arguments(call, {}, [f"batch_size={size}"])
