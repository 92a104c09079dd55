"""A `ReduceLROnPlateau` is told the metric that it used to follow unasked."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding, body_of
from compat.tools.analysis.facts.metrics import logged_by
from compat.tools.analysis.facts.optimizers import (
    PLATEAU,
    Scheduler,
    has_loop_base,
    has_several_optimizers,
    is_manual,
    returned_optimizers,
)
from compat.tools.analysis.syntax import CannotRewrite, calls_in, is_on_self, last_name, quoted, returns_of, text_of
from compat.tools.editing.job import Job
from compat.tools.emit.loop_switches import STEP, scheduler_switches
from compat.tools.emit.switches import specialized
from compat.tools.registry import Phase, finder, fixer


def _hooks(project: Project) -> list[tuple[Class, Function]]:
    """Those that may return one, whether they build it or a helper does."""
    return project.methods("configure_optimizers") if project.calls(PLATEAU) else []


@finder
def find(project: Project) -> Iterator[RawFinding]:
    """By the hook's words, so that it also catches what the fixer could not read."""
    for cls, hook in _hooks(project):
        plateaus = [call for call in body_of(hook).nodes(ast.Call) if last_name(call) == PLATEAU]
        if not plateaus or _is_stepped_by_hand(cls) or calls_in(hook, "with_monitor"):
            continue
        words = {text_of(node) or getattr(node, "arg", None) for node in ast.walk(hook)}
        is_handed_over = "lr_scheduler" in words or any(isinstance(each.value, ast.Tuple) for each in returns_of(hook))
        if is_handed_over and "monitor" not in words:
            yield from (RawFinding(codes.PLATEAU_MONITOR, call, PLATEAU, _message(project)) for call in plateaus)


def _message(project: Project) -> str:
    """Empty, for the rule's own, unless the code cannot have run on its release either."""
    release = project.sure_release
    if release is None or release.plateau_monitor:
        return ""
    return (
        f"Lightning 2 refuses a `{PLATEAU}` that names no monitor. So did {release.version}: if this code ever ran, "
        "it was on 0.9 or earlier, which `--release` can name"
    )


def _is_stepped_by_hand(cls: Class) -> bool:
    """By the module, or by the base class that `migrate` has given it."""
    return cls.shadows("automatic_optimization") or bool(cls.definitions(STEP))


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project = job.project
    if not project.calls(PLATEAU):
        return
    done: set[ast.expr] = set()
    for cls, hook in _hooks(project):
        if has_several_optimizers(project, cls) or has_loop_base(cls) or is_manual(cls):
            continue
        with job.attempt(codes.PLATEAU_MONITOR, hook):
            returned = returned_optimizers(project, cls)
            schedulers = [each for one in returned for each in one.schedulers or ()]
            is_unread = any(each.schedulers is None for each in returned) or any(
                "" in each.kinds and each.options is None for each in schedulers
            )
            if is_unread and job.release.plateau_monitor:
                _name_at_run_time(job, hook, job.release.plateau_monitor)
                continue
            for scheduler in schedulers:
                if scheduler.kinds & {PLATEAU, ""} and scheduler.node not in done:
                    done.add(scheduler.node)
                    _name(job, cls, scheduler)


def _name_at_run_time(job: Job, hook: Function, monitor: str) -> None:
    code = specialized("schedulers", scheduler_switches(job.project, ()))
    for value in (each.value for each in returns_of(hook) if each.value):
        job.edit.replace(
            value, f"{job.edit.helper('with_monitor', code, hook)}({job.edit.code(value)}, {quoted(monitor)})"
        )


def _name(job: Job, cls: Class, scheduler: Scheduler) -> None:
    options, monitor, edit = scheduler.options, job.release.plateau_monitor, job.edit
    if options and "monitor" in options:
        monitor = text_of(options["monitor"])
    elif scheduler.monitor_beside is not None and monitor and text_of(scheduler.monitor_beside) != monitor:
        raise CannotRewrite(
            f"Lightning {job.release.version} ignored this `monitor` and followed `{monitor}`, but Lightning 2 "
            f'obeys it. To keep the old numbers, change it to "{monitor}"',
            scheduler.monitor_beside,
        )
    logged = logged_by(job.project, [cls, *cls.descendants()])
    if monitor and scheduler.kinds == {PLATEAU} and not logged.may_hold(monitor):
        raise CannotRewrite(
            f"This scheduler follows `{monitor}`, which nothing logs. Pass that metric to self.log", scheduler.node
        )
    if not monitor or (options and "monitor" in options) or scheduler.monitor_beside is not None:
        return
    if options is None:
        edit.replace(scheduler.node, f'{{"scheduler": {edit.code(scheduler.node)}, "monitor": {quoted(monitor)}}}')
    elif isinstance(scheduler.node, ast.Name) or is_on_self(scheduler.node):
        edit.before(
            job.project.statement_of(scheduler.node), f'{edit.code(scheduler.node)}["monitor"] = {quoted(monitor)}'
        )
    else:
        entries = [f"{quoted(key)}: {edit.code(value)}" for key, value in options.items()]
        edit.replace(scheduler.node, f'{{{", ".join(entries)}, "monitor": {quoted(monitor)}}}')
