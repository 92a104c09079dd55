"""`EarlyStopping` gets the release's defaults in writing, and accumulation schedules count from 0."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.migrate.facts.early_stopping import (
    can_forget,
    checks_after_validation,
    counts_twice,
    may_stop_too_soon,
    require_same_epoch,
)
from compat.tools.migrate.facts.hooks import extend_hook, trained_roots
from compat.tools.migrate.facts.metrics import logged_by
from compat.tools.migrate.facts.monitors import holders_of, modules_for, reachable, stopping_monitor
from compat.tools.migrate.facts.trainers import Trainer
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import (
    UNKNOWN,
    Argument,
    Unsure,
    arguments_of,
    is_nothing,
    quoted,
    spreads,
    value_in,
    values_by_name,
)

_DEFAULT_PATIENCE = 3
_FORGET = "self.trainer.should_stop = False  # an early stop that came before min_epochs does not count"


def rewrite(job: Job) -> None:
    for call in job.project.lightning_calls("EarlyStopping"):
        if not spreads(call):
            with job.attempt(codes.CALLBACK_ARGUMENT, call):
                _early_stopping(job, call)
    _forget_early_stops(job)
    for call in job.project.lightning_calls("StochasticWeightAveraging"):
        _find_default_rate(job, call)
    for call in job.project.lightning_calls("GradientAccumulationScheduler"):
        with job.attempt(codes.CALLBACK_ARGUMENT, call):
            if job.release.accumulation_overrides_callbacks:
                raise Unsure(
                    "In `callbacks`, this release undid the schedule. Lightning 2 follows it. Remove it, or accept that"
                )
            schedule = arguments_of(call, ("scheduling",)).get("scheduling")
            if schedule is not None and job.release.first_accumulation_epoch:
                job.edit.replace(value_in(schedule), schedule_from_zero(job, value_in(schedule)))


def _forget_early_stops(job: Job) -> None:
    project, hasty = job.project, list[Trainer]()
    for call in project.lightning_calls("EarlyStopping"):
        given = values_by_name(call, job.release.signatures["EarlyStopping"].names).get("patience")
        patience = _DEFAULT_PATIENCE if given is None else project.constant(given)
        hasty += [each for each in holders_of(project, call) if can_forget(each) and may_stop_too_soon(each, patience)]
    for cls in trained_roots(project, [cls for each in hasty for cls in each.modules]):
        with job.attempt(codes.CALLBACK_ARGUMENT, cls.methods["training_step"]):
            extend_hook(job, cls, "on_train_epoch_start(self)", _FORGET)


def _find_default_rate(job: Job, call: ast.Call) -> None:
    lacks_rate = is_nothing(values_by_name(call, ()).get("swa_lrs"))
    if job.release.averaging_has_default_rate and (call.args or lacks_rate):
        message = "Pass the arguments by name, with `swa_lrs`. Without it, the rate stayed where it was at the start"
        job.doubt(codes.CALLBACK_ARGUMENT, call, message)


def schedule_from_zero(job: Job, schedule: ast.expr) -> str:
    first, value = job.release.first_accumulation_epoch, job.project.constant(schedule)
    if job.release.first_epoch:
        raise Unsure("This release's schedule went by epochs that it counted from 1. Lightning 2 counts them from 0")
    if not first:
        return job.edit.code(schedule)
    if isinstance(value, dict):
        return repr({epoch - first: factor for epoch, factor in value.items()})
    return f"{{epoch - {first}: factor for epoch, factor in {job.edit.operand(schedule)}.items()}}"


def _early_stopping(job: Job, call: ast.Call) -> None:
    project, signature = job.project, job.release.signatures["EarlyStopping"]
    arguments = arguments_of(call, signature.names)
    given = {name: value_in(each) for name, each in arguments.items()}
    value = {
        name: project.constant(given[name]) if name in given else signature.defaults.get(name, "auto")
        for name in ("monitor", "patience", "mode")
    }
    modules, new, patience = modules_for(project, call), {}, value["patience"]

    monitor = stopping_monitor(project, modules, value["monitor"] or "early_stop_on")
    is_checked = modules and job.release.checkpoint_timing_is_chosen == "never"  # later releases refused it too
    if isinstance(monitor, str) and is_checked and not logged_by(project, modules).may_hold(monitor):
        raise Unsure(f"This watches `{monitor}`, which nothing logs. Pass that metric to self.log")
    if "monitor" not in given or monitor != value["monitor"]:
        new["monitor"] = quoted(monitor)
    if counts_twice(job.release):
        if patience is not UNKNOWN and patience < 2:
            raise Unsure("This release counted each epoch twice, so with this patience it stopped after the first")
        patience = patience if patience is UNKNOWN else patience // 2
        new["patience"] = f"{job.edit.operand(given['patience'])} // 2" if patience is UNKNOWN else str(patience)
        job.note(f"Release {job.release.version} counted each epoch twice towards `patience`, so it is now half.")
    elif "patience" not in given and patience == 0:
        new["patience"] = "0"
    if mode := _mode(job, given, value["monitor"], value["mode"]):
        new["mode"] = mode

    for trainer in holders_of(project, call):
        listed = trainer.given("callbacks")
        if job.release.monitor_calls != "listed" and listed is not None and call in reachable(project, listed):
            raise Unsure(
                "In `callbacks`, this release never let it stop a fit. Lightning 2 does. Remove it, or accept that"
            )
        if not trainer.only_tests:
            require_same_epoch(trainer, patience)
        if checks_after_validation(trainer) and monitor != "early_stop_on" and "check_on_train_epoch_end" not in given:
            new["check_on_train_epoch_end"] = "False"

    changes: dict[Argument, list[str]] = {}
    for name in [name for name in new if name in arguments]:
        changes[arguments[name]] = [
            f"{name}={new.pop(name)}" if isinstance(arguments[name], ast.keyword) else new.pop(name)
        ]
    job.edit.arguments(call, changes, [f"{name}={code}" for name, code in new.items()])


def _mode(job: Job, given: dict[str, ast.expr], monitor: object, mode: object) -> str | None:
    if mode is UNKNOWN or mode in ("min", "max") or not job.release.monitors_guess_mode:
        return None
    by_part = job.release.early_stop_maximises == "names_with_acc" or job.release.has_v1_monitors
    if not isinstance(monitor, str):
        return f'"max" if "acc" {"in" if by_part else "=="} {job.edit.operand(given["monitor"])} else "min"'
    if ("acc" in monitor or monitor.startswith("fmeasure")) if by_part else monitor == "acc":
        return '"max"'
    if "acc" in monitor:
        job.note(f'Early stopping minimised `{monitor}`, and still does. Pass mode="max" if that was not meant.')
    return '"min"' if "mode" in given or "acc" in monitor else None
