"""A hook whose returned dict another method reads. Its body becomes a helper, which keeps returning that dict."""

from __future__ import annotations

from contextlib import suppress

from compat.diagnostics import codes
from compat.tools.analysis import Function
from compat.tools.analysis.dicts import dict_content, nested_keys
from compat.tools.analysis.facts.hooks import STAGES, epoch_end_names
from compat.tools.analysis.syntax import CannotRewrite, is_on_self, returns_of
from compat.tools.constructs import unreadable_hooks
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import forwarder
from compat.tools.registry import Phase, fixer

_HELPERS = {"training_step": "shared_step", "validation_step": "evaluation_step"} | {
    name: f"summarize_{stage}" for stage in STAGES for name in epoch_end_names(stage)
}


@fixer(Phase.PREPARE, after=[unreadable_hooks.review])
def rewrite(job: Job) -> None:
    for cls, hook in job.project.methods(*_HELPERS):
        uses, helper = job.project.references(cls, hook.name), _HELPERS[hook.name]
        uses = [use for use in uses if job.project.class_of(use) in cls.family]
        if not uses or not all(map(is_on_self, uses)) or len(cls.definitions(hook.name, helper)) > 1:
            continue
        if hook.name.endswith("_step") and not _returns_logs(job, hook):
            continue
        rule = (
            codes.EPOCH_END if job.is_ignored(codes.LOG_DICT, hook) and hook.name != "training_step" else codes.LOG_DICT
        )
        with job.attempt(rule, hook):
            job.edit.rename(helper, hook, *uses)
            job.edit.add_method(cls, forwarder(hook.name, hook, to=helper), after=hook)


def _returns_logs(job: Job, hook: Function) -> bool:
    if not job.release.reads_logging_keys:
        return False
    with suppress(CannotRewrite):
        contents = [dict_content(job.project, each.value) for each in returns_of(hook)]
        return any(content and content.keys.intersection(nested_keys(job.project)) for content in contents)
    return False
