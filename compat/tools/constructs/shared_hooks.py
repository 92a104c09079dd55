"""A hook that other code calls or overrides. Its body becomes a helper, so that the hook itself is free to change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compat.diagnostics import Rule, codes
from compat.tools.analysis import Class, Function, Project
from compat.tools.analysis.dicts import nested_keys, possible_content
from compat.tools.analysis.facts.hooks import EPOCH_ENDS, STAGES, epoch_end_names, step_end_names
from compat.tools.analysis.facts.inheritance import (
    definers,
    is_first_definer,
    method_order,
    onward_calls,
    owner_of,
    unused_member,
    uses_of_method,
    with_heirs,
)
from compat.tools.analysis.syntax import parameter_names, returns_nothing, returns_of
from compat.tools.constructs import unreadable_hooks
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import forwarder
from compat.tools.emit.methods import rename_method
from compat.tools.registry import Phase, fixer

_STEP_HELPERS = {"training": "shared_step", "validation": "evaluation_step", "test": "shared_test_step"}


def _lines(project: Project, *names: str) -> Iterator[tuple[list[Class], Function]]:
    """Each group of definitions that override one another, with the first of them."""
    for name in names:
        groups = {frozenset(group): group for cls, _ in project.methods(name) if (group := definers(cls, name))}
        yield from ((group, group[0].methods[name]) for group in groups.values())


@fixer(Phase.PREPARE, after=[unreadable_hooks.review])
def spell_out_test_end(job: Job) -> None:
    """A test had the epoch end of validation called, if the module had none for it."""
    if not job.release.test_falls_back_on_validation_end:
        return
    names = [name for name in epoch_end_names("validation") if name in job.release.module_hooks]
    covered: set[Class] = set()
    for cls in (each for root in job.project.modules for each in with_heirs(root)):
        owner = owner_of(cls, *names)
        if owner and cls not in covered and owner_of(cls, "test_step") and not owner_of(cls, *epoch_end_names("test")):
            covered.update(with_heirs(cls))
            hook = next(owner.methods[name] for name in names if name in owner.methods)
            with job.attempt(codes.EPOCH_END, hook):
                code = forwarder(hook.name.replace("validation", "test"), hook, to=hook.name)
                job.edit.add_method(cls, code, after=cls.methods.get("test_step"))


@fixer(Phase.PREPARE, after=[spell_out_test_end])
def rewrite(job: Job) -> None:
    """Those that other code calls."""
    project = job.project
    for stage in STAGES:
        for group, hook in _lines(project, f"{stage}_step", *epoch_end_names(stage)):
            uses, _ = uses_of_method(project, group, hook.name)
            rule = _reason(job, group, hook, stage) if uses and hook.name in job.release.module_hooks else None
            if rule is not None:
                with job.attempt(rule, hook):
                    _split(job, group, hook.name, stage)


def join_overrides(job: Job) -> None:
    """An epoch end that subclasses override. Only the first class then has to collect the outputs."""
    for stage in STAGES:
        for group, hook in _lines(job.project, *epoch_end_names(stage)):
            if not all(is_first_definer(cls, hook.name) for cls in group) and hook.name in job.release.module_hooks:
                with job.attempt(codes.EPOCH_END, hook):
                    _split(job, group, hook.name, stage)


def _reason(job: Job, group: Sequence[Class], hook: Function, stage: str) -> Rule | None:
    """The rule whose rewrite would change the hook under its callers."""
    if hook.name in EPOCH_ENDS:
        return codes.EPOCH_END if job.is_ignored(codes.LOG_DICT, hook) else codes.LOG_DICT
    if any(cls.definitions(*step_end_names(stage)) for cls in group):
        return codes.STEP_END
    values = [each.value for cls in group for each in returns_of(cls.methods[hook.name])]
    keys = {entry.key for value in values for entry in possible_content(job.project, value)}
    if not (job.release.reads_logging_keys and keys.intersection(nested_keys(job.project))):
        return None
    return codes.EPOCH_END if job.is_ignored(codes.LOG_DICT, hook) and stage != "training" else codes.LOG_DICT


def _split(job: Job, group: Sequence[Class], name: str, stage: str) -> None:
    methods = [cls.methods[name] for cls in group]
    uses, _ = uses_of_method(job.project, group, name)
    only_hands_on = len(group) == 1 and uses == [call.func for call in onward_calls(methods[0])]
    if name in EPOCH_ENDS and only_hands_on:
        rename_method(job, group, name, name)  # which drops the calls of Lightning's own
        return
    helper = unused_member(group, f"summarize_{stage}" if name in EPOCH_ENDS else _STEP_HELPERS[stage])
    rename_method(job, group, name, helper)
    returns = not all(map(returns_nothing, methods))
    for cls, method in zip(group, methods, strict=True):
        inherited = [each.methods[name] for each in method_order(cls)[1:] if name in each.methods]
        if not inherited or len(parameter_names(inherited[0])) != len(parameter_names(method)):
            job.edit.add_method(cls, forwarder(name, method, to=helper, returns=returns), after=method)
