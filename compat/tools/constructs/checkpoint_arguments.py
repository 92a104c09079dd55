"""`ModelCheckpoint`'s arguments, with the monitor and the direction that it used to take unasked."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.facts.calls import constructions, find_removed_arguments, gone_arguments
from compat.tools.analysis.facts.metrics import logged_by
from compat.tools.analysis.facts.monitors import (
    checkpoint_monitor_if_unset,
    find_guessed_mode,
    holders_of,
    modules_for,
    monitor_set_by_result,
    require_same_candidates,
)
from compat.tools.analysis.syntax import (
    UNKNOWN,
    CannotRewrite,
    arguments_of,
    is_nothing,
    literal,
    quoted,
    spreads,
    text_of,
    texts_in,
    within,
)
from compat.tools.constructs import last_loss
from compat.tools.editing.job import Job
from compat.tools.emit.callbacks import explicit_mode
from compat.tools.registry import REMEDIES, finder, fixer

_SAME_PLACE = ("dirpath", "filename")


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
        if not spreads(call):
            with job.attempt(codes.CHECKPOINT_ARGUMENT, call):
                _rewrite(job, call)


def _rewrite(job: Job, call: ast.Call) -> None:
    given = arguments_of(call, job.release.signatures["ModelCheckpoint"].names)
    for trainer in holders_of(job.project, call) if job.project.constant(given.get("period"), 1) == 1 else ():
        require_same_candidates(trainer)
    new: dict[str, list[str]] = {
        **_monitoring(job, call, given),
        "filepath": _place(job, given),
        "prefix": [],
        **{name: _period(job, given[name]) for name in ("period", "every_n_val_epochs") if name in given},
    }
    _find_stale_last(job, call, given)
    changes = {}
    for name, argument in given.items():
        if name in new:
            changes[argument] = new.pop(name)
        elif argument in call.args and (name not in _SAME_PLACE or "filepath" in given):
            changes[argument] = [f"{name}={job.edit.code(argument)}"]
    job.edit.arguments(call, changes, [code for codes in new.values() for code in codes])
    if job.release.resumes_unasked:
        job.note(
            "A fit no longer resumes from the checkpoints in its folder unasked. Pass ckpt_path to `fit` for that."
        )


def _monitoring(job: Job, call: ast.Call, given: dict[str, ast.expr]) -> dict[str, list[str]]:
    project, defaults = job.project, job.release.signatures["ModelCheckpoint"].defaults
    modules, new = modules_for(project, call), dict[str, list[str]]()
    kept = project.constant(given.get("save_top_k"), 1)
    if "save_best_only" in job.release.signatures["ModelCheckpoint"].names:
        is_best = project.constant(given.get("save_best_only"), defaults["save_best_only"])
        if is_best is UNKNOWN:
            raise CannotRewrite("Pass save_top_k=1 to keep the best checkpoint, or -1 to keep all")
        kept = 1 if is_best else -1
        new["save_best_only"] = [f"save_top_k={kept}"]
    elif kept is None:
        new["save_top_k"] = []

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
        if kept not in (-1, 0):
            raise CannotRewrite(
                f"This watches `{monitor}`, which nothing logs. Lightning 2 refuses that, so name a logged metric"
            )
        new["monitor"], monitor = [], None
    elif isinstance(monitor, str) and (monitor != written or not is_named):
        new["monitor"] = [f"monitor={quoted(monitor)}"]

    if mode := explicit_mode(job, given, written or "", by_part=True):
        new["mode"] = [f"mode={mode}"]
    return new


def _find_stale_last(job: Job, call: ast.Call, given: dict[str, ast.expr]) -> None:
    project = job.project
    if project.constant(given.get("save_last"), None) in (None, False):
        return
    kept = project.constant(given.get("save_top_k"))
    is_ranked = kept != -1 and not is_nothing(given.get("monitor"))
    is_periodic = project.constant(given.get("every_n_epochs"), 1) != 1 and not job.release.last_file_keeps_schedule
    if not (is_ranked or kept == 0 or is_periodic):
        return
    change = "Lightning 2.6 renews last.ckpt only when this callback saves another file"
    advice = "For the latest epoch, move save_last to a second ModelCheckpoint that has no monitor"
    texts = (text_of(each) or "" for each in project.nodes(ast.Constant))
    if project.attributes("last_model_path") or any(each.endswith("last.ckpt") for each in texts):
        job.todo(codes.CHECKPOINT_ARGUMENT, call, f"{change}. {advice}")
    else:
        job.note(f"{change}. {advice}.")


def _period(job: Job, period: ast.expr) -> list[str]:
    value, counts = job.project.constant(period), job.release.checkpoint_period_counts
    if value is not UNKNOWN and (value in (1, None) or (value < 1 and counts != "epoch_number")):
        return []
    if counts == "epochs_since":
        raise CannotRewrite(
            "A `period` of n saved epochs 0, n, 2n; every_n_epochs=n saves n-1, 2n-1. Change it if that will do"
        )
    return [f"every_n_epochs={0 if value is not UNKNOWN and value < 1 else job.edit.code(period)}"]


def _place(job: Job, given: dict[str, ast.expr]) -> list[str]:
    project, edit, path = job.project, job.edit, given.get("filepath")
    prefix = project.constant(given.get("prefix"), "")
    if "filename" in given:
        if prefix:
            raise CannotRewrite("Put the prefix at the start of `filename`")
        return []
    default = '"{epoch}-{step}"' if job.release.has_v1_monitors else '"{epoch}"'
    folder, name = None, default
    if path is not None and not is_nothing(path):
        values = [value for each in within(path, ast.expr) for value in project.values_of(each)]
        texts = {text for value in values for text in texts_in(value)}
        is_formatted = isinstance(path, ast.Call) and getattr(path.func, "attr", "") == "format"
        has_fields = any("{{" in text if is_formatted else "{" in text and "{}" not in text for text in texts)
        if has_fields and job.release.checkpoint_names != "numbered":
            folder, name = _split(job, path)
        else:
            folder = edit.code(path)
            if not (text_of(path) or "").endswith("/"):
                job.note(
                    "A checkpoint's `filepath` with no {field} is taken for its folder. Files may get other names."
                )
    if prefix is UNKNOWN:
        name = f"{edit.operand(given['prefix'])} + {name}"
    elif prefix:
        start = prefix + "-" * (job.release.checkpoint_names == "joined")
        fits_inside = name.startswith('"') and start.replace("-", "_").isidentifier()
        name = f'"{start}{name[1:]}' if fits_inside else f"{quoted(start)} + {name}"
    is_default = job.release.has_v1_monitors and name == default
    return [f"dirpath={folder}"] * bool(folder) + [f"filename={name}"] * (not is_default)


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
