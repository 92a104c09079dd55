"""`ModelCheckpoint`'s arguments, with the monitor and the direction that it used to take unasked."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.facts.calls import constructions, find_removed_arguments, gone_arguments
from compat.tools.analysis.facts.checkpoints import (
    equal_state_keys,
    last_goes_stale,
    saves_last_in_dev_runs,
    saves_otherwise,
)
from compat.tools.analysis.facts.flags import may_be_none
from compat.tools.analysis.facts.metrics import logged_by
from compat.tools.analysis.facts.monitors import (
    checkpoint_monitor_if_unset,
    find_guessed_mode,
    is_lost,
    modules_for,
    monitor_set_by_result,
)
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import (
    UNKNOWN,
    CannotRewrite,
    arguments_of,
    is_nothing,
    last_name,
    literal,
    quoted,
    spreads,
    text_of,
    texts_in,
    within,
)
from compat.tools.constructs import callback_stand_ins, last_loss
from compat.tools.editing.job import Job
from compat.tools.emit.callbacks import explicit_mode
from compat.tools.emit.monitor_classes import CHECKPOINT, WITH_LAST, monitor_classes
from compat.tools.registry import REMEDIES, finder, fixer

_SAME_PLACE = ("dirpath", "filename")
_FOLDER_NAME = re.compile(r"(dir|directory|folder|root|checkpoints|getcwd|/)$", re.IGNORECASE)
_NO_RESUME = "A fit no longer resumes from the newest checkpoint in this folder unasked."
_ONLY_WEIGHTS = "`save_weights_only` now takes effect, so no fit can resume from these checkpoints."
_STALE_LAST = (
    "last.ckpt is renewed only along with a better checkpoint, and never by a new run in the same folder, so a fit "
    "may resume from older weights."
)


REMEDIES[codes.CHECKPOINT_ARGUMENT] |= {
    "filepath": "`dirpath` for the folder, `filename` for the name",
    "prefix": "the start of `filename`",
    "period every_n_val_epochs": "`every_n_epochs`",
    "save_best_only": "`save_top_k=1`, or `save_top_k=-1` for all",
    "mode": '`mode="min"` or `mode="max"`',
    "monitor": '`monitor="val_loss"`',
}
GONE = gone_arguments("ModelCheckpoint")


@finder
def find(project: Project) -> Iterator[RawFinding]:
    rule = codes.CHECKPOINT_ARGUMENT
    yield from find_removed_arguments(project, rule, "ModelCheckpoint", GONE)
    for made in constructions(project, "ModelCheckpoint"):
        yield from find_guessed_mode(made, rule)
        if made.release and made.takes_default("monitor") and _ranked_unasked(project, made.release, made.given):
            message = "Lightning 2's ModelCheckpoint keeps the last epoch, where it kept the best `val_loss`"
            yield RawFinding(rule, made.call, "monitor", message, silent=True, only_if_old=True)


def _ranked_unasked(project: Project, release: Release, given: dict[str, ast.expr]) -> bool:
    kept = given.get("save_top_k") or given.get("save_best_only")
    if isinstance(kept, ast.UnaryOp) or literal(kept) == 0:  # it kept all, or none
        return False
    falls_back = "val_loss" in release.implied_monitors and any("val_loss" in each.text for each in project.sources)
    return falls_back or bool(release.signatures["ModelCheckpoint"].defaults["monitor"])


@fixer(after=[last_loss.rewrite])
def rewrite(job: Job) -> None:
    for call in job.project.lightning_calls("ModelCheckpoint"):
        with job.attempt(codes.CHECKPOINT_ARGUMENT, call):
            _rewrite(job, call)
    for trainer in trainers_in(job.project):
        for call in equal_state_keys(trainer):
            message = (
                "Lightning 2 refuses two ModelCheckpoints with one monitor and schedule, since it could not tell their "
                "saved states apart. Build this one from an empty subclass"
            )
            job.todo(codes.CHECKPOINT_ARGUMENT, call, message)


def _rewrite(job: Job, call: ast.Call) -> None:
    release = job.release
    given = arguments_of(call, release.signatures["ModelCheckpoint"].names)
    if spreads(call):
        callback_stand_ins.ask_for(job, call, callback_stand_ins.for_unread_checkpoint(job))
        return
    resumes = release.resumes_unasked and job.keeps_quirk(_NO_RESUME, call)
    if resumes or saves_otherwise(job.project, call, given):
        callback_stand_ins.ask_for(job, call, CHECKPOINT)
        return
    new: dict[str, list[str]] = {
        **_monitoring(job, call, given),
        "filepath": _place(job, given),
        "prefix": [],
        **{name: _period(job, given[name]) for name in ("period", "every_n_val_epochs") if name in given},
    }
    if not release.honours_weights_only and "save_weights_only" in given and job.keeps_quirk(_ONLY_WEIGHTS, call):
        new["save_weights_only"] = []
    changes = {}
    for name, argument in given.items():
        if name in new:
            changes[argument] = new.pop(name)
        elif argument in call.args and (name not in _SAME_PLACE or "filepath" in given):
            changes[argument] = [f"{name}={job.edit.code(argument)}"]
    job.edit.arguments(call, changes, [code for codes in new.values() for code in codes])
    if saves_last_in_dev_runs(job.project, call, given) or (
        last_goes_stale(job.project, call, given) and job.keeps_quirk(_STALE_LAST, call)
    ):
        callback_stand_ins.ask_for(job, call, WITH_LAST)


def _monitoring(job: Job, call: ast.Call, given: dict[str, ast.expr]) -> dict[str, list[str]]:
    project, defaults = job.project, job.release.signatures["ModelCheckpoint"].defaults
    modules, new = modules_for(project, call), dict[str, list[str]]()
    kept = project.constant(given.get("save_top_k"), 1)
    if "save_best_only" in job.release.signatures["ModelCheckpoint"].names:
        is_best = project.constant(given.get("save_best_only"), defaults["save_best_only"])
        kept = 1 if is_best else -1
        new["save_best_only"] = [f"save_top_k={kept}"]
    elif kept is None:
        new["save_top_k"] = []
    elif kept is UNKNOWN and may_be_none(project, given["save_top_k"]):
        code = job.edit.operand(given["save_top_k"])
        new["save_top_k"] = [f"save_top_k=1 if {code} is None else {code}"]

    if "val_loss" not in job.release.implied_monitors:
        return new

    is_named = not is_nothing(given.get("monitor"))
    written = project.constant(given["monitor"]) if is_named else defaults["monitor"]
    monitor = (
        monitor_set_by_result(project, modules, "checkpoint_on")
        or written
        or checkpoint_monitor_if_unset(project, modules)
    )
    if isinstance(monitor, str) and modules and not logged_by(project, modules).may_hold(monitor):
        if kept not in (-1, 0) and is_lost(project, modules, monitor):
            raise CannotRewrite(
                f"This ModelCheckpoint watches `{monitor}`, which nothing logs. Log it, or watch a logged metric"
            )
        if kept in (-1, 0):
            new["monitor"] = []
    elif isinstance(monitor, str) and (monitor != written or not is_named):
        new["monitor"] = [f"monitor={quoted(monitor)}"]

    if mode := explicit_mode(job, given, written or "", by_part=True):
        new["mode"] = [f"mode={mode}"]
    return new


def _period(job: Job, period: ast.expr) -> list[str]:
    value, counts = job.project.constant(period), job.release.checkpoint_period_counts
    if value is not UNKNOWN and (value in (1, None) or counts != "epoch_number"):
        return []
    return [f"every_n_epochs={0 if value is not UNKNOWN and value < 1 else job.edit.code(period)}"]


def _place(job: Job, given: dict[str, ast.expr]) -> list[str]:
    project, edit, release, path = job.project, job.edit, job.release, given.get("filepath")
    prefix = project.constant(given.get("prefix"), "")
    if "filename" in given:
        return []
    default = '"{epoch}-{step}"' if release.has_v1_monitors else '"{epoch}"'
    folder, name = None, default
    if path is not None and not is_nothing(path):
        if release.checkpoint_names != "numbered" and _has_fields(project, path):
            folder, name = _split(job, path)
        elif release.checkpoint_names == "numbered" or _looks_like_folder(job, path):
            folder = edit.code(path)
        else:
            arguments = [edit.code(path), *([edit.code(given["prefix"])] if prefix else [])]
            return [f"**{edit.helper('checkpoint_place', monitor_classes(project), path)}({', '.join(arguments)})"]
    join = "-" * (release.checkpoint_names == "joined")
    if prefix is UNKNOWN:
        name = f"{edit.operand(given['prefix'])} + {f'{quoted(join)} + ' * bool(join)}{name}"
    elif prefix:
        start = prefix + join
        fits_inside = name.startswith('"') and start.replace("-", "_").isidentifier()
        name = f'"{start}{name[1:]}' if fits_inside else f"{quoted(start)} + {name}"
    is_default = release.has_v1_monitors and name == default
    return [f"dirpath={folder}"] * bool(folder) + [f"filename={name}"] * (not is_default)


def _has_fields(project: Project, path: ast.expr) -> bool:
    values = [value for each in within(path, ast.expr) for value in project.values_of(each)]
    texts = {text for value in values for text in texts_in(value)}
    is_formatted = isinstance(path, ast.Call) and getattr(path.func, "attr", "") == "format"
    return any("{{" in text if is_formatted else "{" in text and "{}" not in text for text in texts)


def _looks_like_folder(job: Job, path: ast.expr) -> bool:
    """By how its last part is named. Before names were joined, a path without fields never named a file."""
    end = path
    while isinstance(end, ast.BinOp) or (isinstance(end, ast.Call) and end.args):
        end = end.right if isinstance(end, ast.BinOp) else end.args[-1]
    text = text_of(job.project.value_of(end))
    if job.release.checkpoint_names != "joined" and (text is not None or end is not path):
        return True
    return bool(_FOLDER_NAME.search(last_name(end) if text is None else text))


def _split(job: Job, path: ast.expr) -> tuple[str, str]:
    edit = job.edit
    if (text := text_of(path)) is not None:
        folder, name = posixpath.split(text)
        return quoted(folder or "."), quoted(name)
    if isinstance(path, ast.Call) and job.project.dotted(path.func) == "os.path.join" and len(path.args) > 1:
        *parts, last = path.args
        if "/" not in (text_of(last) or "/"):
            joined = ", ".join(map(edit.code, parts))
            return joined if len(parts) == 1 else f"{edit.code(path.func)}({joined})", edit.code(last)
    os = edit.module_name("os", path)
    return f'{os}.path.dirname({edit.code(path)}) or "."', f"{os}.path.basename({edit.code(path)})"
