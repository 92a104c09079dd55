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
    counts_otherwise,
    counts_twice,
    may_stop_too_soon,
    require_same_epoch,
)
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.metrics import logged_by
from compat.tools.analysis.facts.monitors import (
    find_guessed_mode,
    holders_of,
    is_lost,
    listed_calls,
    may_be_auto,
    modules_for,
    stopping_monitor,
)
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, arguments_of, quoted, spreads
from compat.tools.constructs import callback_stand_ins, last_loss
from compat.tools.editing.job import Job
from compat.tools.emit.callbacks import explicit_mode, schedule_from_zero
from compat.tools.emit.hooks import extend_hook
from compat.tools.emit.monitor_classes import EARLY_STOPPING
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
        with job.attempt(codes.CALLBACK_ARGUMENT, call):
            _early_stopping(job, call)
    _forget_early_stops(job)
    for call in job.project.lightning_calls("BackboneFinetuning", "RichProgressBar"):
        with job.attempt(codes.CALLBACK_ARGUMENT, call):
            given = arguments_of(call)
            changes = {given[name]: [f"rounding={job.edit.code(given[name])}"] for name in given.keys() & {"round"}}
            job.edit.arguments(call, changes | {given[name]: [] for name in given.keys() & {"refresh_rate_per_second"}})
    for call in job.project.lightning_calls("GradientAccumulationScheduler"):
        with job.attempt(codes.CALLBACK_ARGUMENT, call):
            if job.release.accumulation_overrides_callbacks:
                raise CannotRewrite(
                    f"Lightning {job.release.version} ignored this schedule in `callbacks`, and Lightning 2 follows "
                    "it. Remove the callback to train as before"
                )
            schedule = arguments_of(call, ("scheduling",)).get("scheduling")
            if schedule is not None and job.release.first_accumulation_epoch:
                job.edit.replace(schedule, schedule_from_zero(job, schedule))


def _setting(project: Project, stop: ast.Call, name: str) -> Any:
    signature = project.release.signatures["EarlyStopping"]
    default = UNKNOWN if spreads(stop) else signature.defaults[name]
    return project.constant(arguments_of(stop, signature.names).get(name), default)


def _forget_early_stops(job: Job) -> None:
    project, hasty = job.project, list[Trainer]()
    for call in project.lightning_calls("EarlyStopping"):
        patience = _setting(project, call, "patience")
        hasty += [each for each in holders_of(project, call) if can_forget(each) and may_stop_too_soon(each, patience)]
    for cls in trained_roots(project, [cls for each in hasty for cls in each.modules]):
        with job.attempt(codes.CALLBACK_ARGUMENT, step := cls.methods["training_step"]):
            if job.keeps_quirk("An early stop that comes before min_epochs ends the fit at min_epochs.", step):
                extend_hook(job, cls, "on_train_epoch_start", _FORGET)


def _early_stopping(job: Job, call: ast.Call) -> None:
    project, release = job.project, job.release
    given, trainers = arguments_of(call, release.signatures["EarlyStopping"].names), holders_of(project, call)
    written, patience = _setting(project, call, "monitor"), _setting(project, call, "patience")
    modules, new = modules_for(project, call), {}

    monitor = stopping_monitor(project, modules, written or "early_stop_on")
    is_checked = modules and release.checkpoint_timing_is_chosen == "never"  # newer releases refused it too
    is_checked = is_checked and project.constant(given.get("strict"), True)
    if isinstance(monitor, str) and is_checked and is_lost(project, modules, monitor):
        raise CannotRewrite(f"This EarlyStopping watches `{monitor}`, which nothing logs. Log it with self.log")
    for trainer in trainers:
        if release.monitor_calls != "listed" and call in listed_calls(trainer):
            raise CannotRewrite(
                f"Lightning {release.version} never let an EarlyStopping in `callbacks` stop a fit, and Lightning 2 "
                "does. Remove it from the list, or pass it as early_stop_callback"
            )
        if not trainer.only_tests:
            require_same_epoch(trainer, patience)
    is_unread = (spreads(call) and callback_stand_ins.stops_otherwise(release)) or may_be_auto(
        project, given.get("mode")
    )
    is_impatient = counts_twice(release) and (patience is UNKNOWN or patience < 2)
    is_unseen = isinstance(monitor, str) and modules and not logged_by(project, modules).may_hold(monitor)
    if (
        is_unread
        or is_impatient
        or (is_unseen and release.monitor_calls != "listed")
        or any(counts_otherwise(each, patience) for each in trainers if not each.only_tests)
    ):
        callback_stand_ins.ask_for(job, call, EARLY_STOPPING)
        return
    if spreads(call):
        return

    if "monitor" not in given or monitor != written:
        new["monitor"] = quoted(monitor)
    if counts_twice(release):
        new["patience"] = str(patience // 2)
        job.note(
            f"Lightning {release.version} counted each epoch twice towards `patience`, so `patience` has been halved "
            "to stop at the same epoch.",
            call,
        )
    elif "patience" not in given and patience == 0:
        new["patience"] = "0"
    by_part = release.early_stop_maximises == "names_with_acc" or release.has_v1_monitors
    if mode := explicit_mode(job, given, written, by_part=by_part):
        new["mode"] = mode
    is_late = any(map(checks_after_validation, trainers)) and monitor != "early_stop_on"
    if is_late and "check_on_train_epoch_end" not in given:
        new["check_on_train_epoch_end"] = "False"
    if not release.early_stop_checks_finite and job.keeps_quirk(
        "EarlyStopping now ends the fit at once if its metric is NaN. Before, it waited out its patience.", call
    ):
        new["check_finite"] = "False"

    changes = {old: [f"{name}=" * (old not in call.args) + new.pop(name)] for name, old in given.items() if name in new}
    job.edit.arguments(call, changes, [f"{name}={code}" for name, code in new.items()])
