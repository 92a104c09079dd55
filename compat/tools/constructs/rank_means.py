"""An epoch's mean of `self.log` took in every rank unasked. Lightning 2 needs `sync_dist=True` for that."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.facts.hooks import STAGES, epoch_end_names, stage_hook
from compat.tools.analysis.facts.metrics import log_calls, logs_made_by
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import UNKNOWN, arguments_of, last_name, literal, spreads, text_of
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer, release_finder

_EVALUATING = ("validation_step", "test_step")
_SEVERAL_PROCESSES = re.compile(r"ddp|DDP|\b(?:gpus|devices|num_processes|num_nodes) ?[=:] ?(?:-1|[2-9]|\[\d+, ?\d)")


def _local_means(project: Project) -> Iterator[tuple[ast.Call, bool]]:
    """Each call that may log an epoch's mean of one rank, and whether it surely logs a mean."""
    ends = [name for stage in STAGES for name in (*epoch_end_names(stage), stage_hook(stage, "epoch_end"))]
    means = {call for cls in project.modules for call in logs_made_by(project, cls, *_EVALUATING, *ends)}
    of_steps = {call for cls in project.modules for call in logs_made_by(project, cls, "training_step")}
    own = [call for cls in project.modules for method in cls.methods.values() for call in log_calls(method)]
    for call in dict.fromkeys([*own, *sorted(means | of_steps, key=lambda call: (call.lineno, call.col_offset))]):
        given = arguments_of(call)
        on_epoch = literal(given.get("on_epoch"), (call in means and call not in of_steps) or None)
        is_local = not spreads(call) and literal(given.get("sync_dist"), False) is False
        if is_local and (on_epoch is True or (on_epoch is not False and call in means)):
            yield call, on_epoch is True


def _looks_distributed(project: Project) -> bool:
    return any(_SEVERAL_PROCESSES.search(source.text) for source in project.sources)


@release_finder
def find(project: Project) -> Iterator[RawFinding]:
    if project.release.epoch_values_cover_all_ranks and _looks_distributed(project):
        for call, is_sure in _local_means(project):
            if is_sure and not any(map(_looks_like_metric_object, call.args)):
                key = text_of(call.args[0]) if call.args else None
                yield RawFinding(codes.RANK_MEAN, call, f"`{key}`" if key else "this", only_if_old=True)


def _looks_like_metric_object(value: ast.expr) -> bool:
    """Or like the result of one. It gathers its own state."""
    if isinstance(value, ast.Call):
        return last_name(value.func) == "compute"
    return isinstance(value, ast.Attribute) and last_name(value.value) == "self"


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    calls = [call for call, _ in _local_means(job.project)] if job.release.epoch_values_cover_all_ranks else []
    for call in calls if calls and _is_distributed(job, calls[0]) else ():
        given = arguments_of(call)
        with job.attempt(codes.RANK_MEAN, call):
            if "rank_zero_only" in given:
                continue
            if "sync_dist" in given:
                job.edit.replace(given["sync_dist"], "True")
            else:
                job.edit.arguments(call, {}, ["sync_dist=True"])


def _is_distributed(job: Job, call: ast.Call) -> bool:
    """As far as its Trainers tell. Where they do not, `call` gets a note."""
    counts = {each: each.device_count for each in trainers_in(job.project)}
    is_parallel = any(
        (each.sets("strategy") or each.sets("plugins") or (each.sets("accelerator") and not each.device_kind))
        if count is UNKNOWN
        else count > 1
        for each, count in counts.items()
    )
    is_unseen = not counts or any(spreads(each.call) for each in counts)  # as when a configuration builds it
    if is_parallel or (is_unseen and _looks_distributed(job.project)):
        return True
    if is_unseen or UNKNOWN in counts.values():
        message = "If you train in several processes: an epoch's mean covered them all, which now takes sync_dist=True."
        job.note(message, call)
    return False
