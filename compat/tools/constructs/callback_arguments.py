"""The arguments of the other callbacks. `EarlyStopping` gets the release's defaults in writing."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.facts.calls import constructions, find_removed_arguments
from compat.tools.analysis.facts.early_stopping import (
    can_forget,
    checks_after_validation,
    counts_twice,
    may_stop_too_soon,
    require_same_epoch,
)
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.metrics import logged_by
from compat.tools.analysis.facts.monitors import (
    find_guessed_mode,
    holders_of,
    listed_calls,
    modules_for,
    stopping_monitor,
)
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, arguments_of, is_nothing, quoted, spreads
from compat.tools.constructs import last_loss
from compat.tools.editing.job import Job
from compat.tools.emit.callbacks import explicit_mode, schedule_from_zero
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import REMEDIES, finder, fixer

_FORGET = "self.trainer.should_stop = False  # an early stop that came before min_epochs does not count"


REMEDIES[codes.CALLBACK_ARGUMENT] |= {
    "monitor": '`monitor="val_loss"`',
    "mode": '`mode="min"` or `mode="max"`',
    "patience": "the `patience` that you mean",
    "refresh_rate process_position": "the same argument of `TQDMProgressBar`",
    "refresh_rate_per_second": "`refresh_rate`, which counts batches",
    "round": "`rounding`",
    "swa_lrs": "`swa_lrs=`, with the optimizer's own rate",
}
# For each class: the keywords that are gone, and how many arguments have kept their position.
CHANGES = {
    "EarlyStopping": ((), 6),
    "ProgressBar": (("refresh_rate", "process_position"), 0),
    "RichProgressBar": (("refresh_rate_per_second",), 4),
    "BackboneFinetuning": (("round",), 9),
    "StochasticWeightAveraging": ((), 6),
}


@finder
def find(project: Project) -> Iterator[RawFinding]:
    rule = codes.CALLBACK_ARGUMENT
    for name, (gone, kept) in CHANGES.items():
        yield from find_removed_arguments(project, rule, name, gone, kept)
    for made in constructions(project, "EarlyStopping"):
        yield from find_guessed_mode(made, rule)
        if made.takes_default("monitor"):
            yield RawFinding(rule, made.call, "monitor", "Lightning 2's EarlyStopping has no default `monitor`")
        had_no_patience = made.release and not made.release.signatures[made.name].defaults["patience"]
        if had_no_patience and made.takes_default("patience"):
            message = "Lightning 2's EarlyStopping has a default `patience` of 3, where it was 0"
            yield RawFinding(rule, made.call, "patience", message, silent=True, only_if_old=True)
    for made in constructions(project, "StochasticWeightAveraging"):
        if made.is_whole and not made.positional and "swa_lrs" not in made.named:
            yield RawFinding(rule, made.call, "swa_lrs", f"Lightning 2's {made.name} needs `swa_lrs`")
    for made in constructions(project, "ProgressBar"):
        if made.release and not (made.call.args or made.call.keywords):
            message = "Lightning 2's ProgressBar is a base class, and draws nothing"
            yield RawFinding(rule, made.call, made.name, message, "`TQDMProgressBar`", silent=True, only_if_old=True)


@fixer(after=[last_loss.rewrite])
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
                raise CannotRewrite(
                    "In `callbacks`, this release undid the schedule. Lightning 2 follows it. Remove it, or accept that"
                )
            schedule = arguments_of(call, ("scheduling",)).get("scheduling")
            if schedule is not None and job.release.first_accumulation_epoch:
                job.edit.replace(schedule, schedule_from_zero(job, schedule))


def _setting(project: Project, stop: ast.Call, name: str) -> Any:
    signature = project.release.signatures["EarlyStopping"]
    return project.constant(arguments_of(stop, signature.names).get(name), signature.defaults[name])


def _forget_early_stops(job: Job) -> None:
    project, hasty = job.project, list[Trainer]()
    for call in project.lightning_calls("EarlyStopping"):
        patience = _setting(project, call, "patience")
        hasty += [each for each in holders_of(project, call) if can_forget(each) and may_stop_too_soon(each, patience)]
    for cls in trained_roots(project, [cls for each in hasty for cls in each.modules]):
        with job.attempt(codes.CALLBACK_ARGUMENT, cls.methods["training_step"]):
            extend_hook(job, cls, "on_train_epoch_start", _FORGET)


def _find_default_rate(job: Job, call: ast.Call) -> None:
    lacks_rate = is_nothing(arguments_of(call).get("swa_lrs"))
    has_default_rate = job.release.signatures["StochasticWeightAveraging"].names[0] != "swa_lrs"
    if has_default_rate and (call.args or lacks_rate):
        message = "Pass the arguments by name, with `swa_lrs`. Without it, the rate stayed where it was at the start"
        job.todo(codes.CALLBACK_ARGUMENT, call, message)


def _early_stopping(job: Job, call: ast.Call) -> None:
    project, given = job.project, arguments_of(call, job.release.signatures["EarlyStopping"].names)
    written, patience = _setting(project, call, "monitor"), _setting(project, call, "patience")
    modules, new = modules_for(project, call), {}

    monitor = stopping_monitor(project, modules, written or "early_stop_on")
    is_checked = modules and job.release.checkpoint_timing_is_chosen == "never"  # newer releases refused it too
    if isinstance(monitor, str) and is_checked and not logged_by(project, modules).may_hold(monitor):
        raise CannotRewrite(f"This watches `{monitor}`, which nothing logs. Pass that metric to self.log")
    if "monitor" not in given or monitor != written:
        new["monitor"] = quoted(monitor)
    if counts_twice(job.release):
        if patience is not UNKNOWN and patience < 2:
            raise CannotRewrite(
                "This release counted each epoch twice, so with this patience it stopped after the first"
            )
        patience = patience if patience is UNKNOWN else patience // 2
        new["patience"] = f"{job.edit.operand(given['patience'])} // 2" if patience is UNKNOWN else str(patience)
        job.note(f"Release {job.release.version} counted each epoch twice towards `patience`, so it is now half.")
    elif "patience" not in given and patience == 0:
        new["patience"] = "0"
    by_part = job.release.early_stop_maximises == "names_with_acc" or job.release.has_v1_monitors
    if mode := explicit_mode(job, given, written, by_part=by_part):
        new["mode"] = mode

    for trainer in holders_of(project, call):
        if job.release.monitor_calls != "listed" and call in listed_calls(trainer):
            raise CannotRewrite(
                "In `callbacks`, this release never let it stop a fit. Lightning 2 does. Remove it, or accept that"
            )
        if not trainer.only_tests:
            require_same_epoch(trainer, patience)
        if checks_after_validation(trainer) and monitor != "early_stop_on" and "check_on_train_epoch_end" not in given:
            new["check_on_train_epoch_end"] = "False"

    changes = {old: [f"{name}=" * (old not in call.args) + new.pop(name)] for name, old in given.items() if name in new}
    job.edit.arguments(call, changes, [f"{name}={code}" for name, code in new.items()])
