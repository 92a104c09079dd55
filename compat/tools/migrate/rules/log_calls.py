"""Calls of `self.log` that Lightning 2 refuses, or reduces in another way."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.check.project import looks_distributed
from compat.tools.migrate.facts.hooks import reached_from
from compat.tools.migrate.facts.metrics import log_calls
from compat.tools.migrate.facts.shapes import written_entries
from compat.tools.migrate.facts.trainers import trainers_in
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import UNKNOWN, Argument, Unsure, last_name, literal, spreads, values_by_name

_FOR_SPLITS = ("tbptt_reduce_fx", "tbptt_pad_token")
_CLOSED_HOOKS = (
    *("setup", "teardown", "configure_optimizers", "on_fit_start", "on_fit_end", "on_save_checkpoint"),
    *("on_train_end", "on_validation_end", "on_test_end", "on_sanity_check_start", "on_sanity_check_end"),
)
_EPOCH_HOOKS = tuple(
    f"on_{stage}_{moment}"
    for stage in ("train", "validation", "test")
    for moment in ("start", "epoch_start", "epoch_end")
)
_EPOCH_LEVELS = {"on_step": False, "on_epoch": True}
_LEVELS_FROM = {"log": 4, "log_dict": 3}  # the position of `on_step`


def rewrite(job: Job) -> None:
    project = job.project
    owners = [*project.modules, *project.callbacks]
    synced = _means_over_ranks(job)
    for call in (call for cls in owners for call in log_calls(cls.node)):
        with job.attempt(codes.FIT_ARGUMENT, call):
            _update(job, call, call in synced)
    for _, hook in project.methods(*_CLOSED_HOOKS, of=owners) if job.release.hook_log_counts != "live" else ():
        for call in log_calls(hook):
            message = f"Lightning 2 refuses self.log in `{hook.name}`. Use an epoch's hook, or logger.log_metrics"
            job.doubt(codes.FIT_ARGUMENT, call, message)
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
    given = values_by_name(call, [*[""] * _LEVELS_FROM.get(last_name(call), 0), *_EPOCH_LEVELS])
    for name, allowed in _EPOCH_LEVELS.items():
        if name in given and job.project.constant(given[name]) not in (None, allowed):
            message = f"In `{hook}`, Lightning 2 refuses any `{name}` but {allowed}. Leave it out"
            job.doubt(codes.FIT_ARGUMENT, call, message)


def _update(job: Job, call: ast.Call, is_synced: bool) -> None:
    value = values_by_name(call, ("name", "value")).get("value") if last_name(call) == "log" else None
    if value is not None and written_entries(job.project.value_of(value)) is not None:
        raise Unsure("Lightning 2's self.log takes no dict. Pass it to self.log_dict, with the name before each key")
    changes: dict[Argument, list[str]] = {}
    for keyword in call.keywords:
        if keyword.arg in _FOR_SPLITS or (keyword.arg == "sync_dist_op" and literal(keyword.value) in ("mean", "avg")):
            changes[keyword] = []
    is_unsaid = not spreads(call) and not values_by_name(call, ()).keys() & {"sync_dist", "rank_zero_only"}
    job.edit.arguments(call, changes, ["sync_dist=True"] * (is_synced and is_unsaid))


def _means_over_ranks(job: Job) -> set[ast.Call]:
    """The calls whose epoch mean took in every rank unasked, in a project that visibly has several."""
    if not job.release.epoch_values_cover_all_ranks:
        return set()
    counts = {each: each.device_count for each in trainers_in(job.project)}
    is_parallel = any(
        (each.sets("strategy") or each.sets("plugins") or (each.sets("accelerator") and not each.device_kind))
        if count is UNKNOWN
        else count > 1
        for each, count in counts.items()
    )
    is_unseen = not counts or any(spreads(each.call) for each in counts)  # as when a configuration builds it
    if not (is_parallel or (is_unseen and looks_distributed(job.project.sources))):
        if is_unseen or UNKNOWN in counts.values():
            job.note("With several processes, an epoch's mean covered them all. Now that takes sync_dist=True.")
        return set()
    found = set()
    for cls in job.project.modules:
        found |= {call for each in reached_from(cls, "validation_step", "test_step") for call in log_calls(each)}
        training = [call for each in reached_from(cls, "training_step") for call in log_calls(each)]
        found |= {call for call in training if literal(values_by_name(call, ()).get("on_epoch")) is True}
    return found
