"""Giving a Trainer whose arguments only a run can tell a keyword for each setting that may be on.

`facts/spreads.py` describes that form, and `folding.py` undoes it.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import Any

from compat.diagnostics import codes
from compat.tools.analysis import OLD_PACKAGE, lightning_path, scope_of
from compat.tools.analysis.facts.flags import known_values
from compat.tools.analysis.facts.risks import risky_settings
from compat.tools.analysis.facts.spreads import all_entries, marker_code, mentioned_values, sure_keys
from compat.tools.analysis.facts.trainers import RENAMED, Trainer
from compat.tools.analysis.syntax import CannotRewrite, last_name, literal, quoted, within
from compat.tools.editing.job import Job
from compat.tools.emit.stand_in import STAND_IN, STAND_IN_PARTS
from compat.tools.emit.translator import NEW_DEFAULTS, is_changed

# A user may give these, even if the project never does, so the rules have to allow for them.
_USUAL = (
    *("max_epochs", "min_epochs", "max_steps", "min_steps", "accumulate_grad_batches", "gradient_clip_val"),
    *("val_check_interval", "check_val_every_n_epoch", "limit_train_batches", "num_sanity_val_steps"),
    *("gpus", "devices", "precision"),
)
# Unless one of these is surely given, the rules allow for the callback that is its default.
_WITH_DEFAULT_CALLBACK = ("checkpoint_callback", "early_stop_callback", "enable_checkpointing", "weights_summary")
# Lightning 2 reads each of these as the releases that had it did, whatever its value.
_READ_ALIKE = (
    *("max_epochs", "min_epochs", "min_steps", "max_time", "val_check_interval", "check_val_every_n_epoch"),
    *("limit_train_batches", "limit_val_batches", "limit_test_batches", "limit_predict_batches", "fast_dev_run"),
    *("gradient_clip_val", "gradient_clip_algorithm", "num_sanity_val_steps", "log_every_n_steps"),
    *("sync_batchnorm", "benchmark", "detect_anomaly", "default_root_dir", "reload_dataloaders_every_n_epochs"),
)
_READ_ALIKE_AS_COUNTS = ("max_steps", "accumulate_grad_batches")
# Where the release lacks one of these, the project means something else by the word.
_ORDINARY_WORDS = ("experiment", "cluster", "logger", "callbacks", "profiler", "plugins", "accelerator", "precision")


def spell_out(job: Job, call: ast.Call, parts: dict[str, str], holder: str = "", has_attributes: bool = False) -> None:
    """`parts` go into the marker. `holder` is the code of what holds the settings, besides the call's own `**`."""
    job.edit.arguments(call, {}, _added_keywords(job, call, parts, holder, has_attributes))


def add_stand_in(job: Job, call: ast.Call, part: str) -> None:
    """Put a Trainer after `call`, which builds one out of sight, for the other rules to read. Folding takes it out."""
    keywords = _added_keywords(job, call, {part: "True"}, "_settings_")
    lines = f"from {OLD_PACKAGE} import Trainer as {STAND_IN}", f"{STAND_IN}({', '.join(keywords)})"
    job.edit.after(job.project.statement_of(call), *lines)


def _added_keywords(
    job: Job, call: ast.Call, parts: dict[str, str], holder: str = "", has_attributes: bool = False
) -> list[str]:
    project, signature = job.project, job.release.signatures["Trainer"]
    if job.is_ignored(codes.TRAINER_ARGUMENT, call):
        raise CannotRewrite("This cannot be rewritten while LC301 is ignored. Ignore both rules here, or neither")
    is_stand_in = not STAND_IN_PARTS.isdisjoint(parts)
    dicts = [] if is_stand_in else [each.value for each in call.keywords if each.arg is None]
    written = set() if is_stand_in else {RENAMED.get(x.arg, x.arg) for x in call.keywords if x.arg}
    entries = None if parts else _entries_of(job, dicts)
    if entries is not None:
        values = {name: [x for each in some for x in known_values(project, each)] for name, some in entries.items()}
    else:
        values = _open_values(job, call)
    sure = set().union(*(sure_keys(project, each) for each in dicts))
    sure |= {each.arg for each in call.keywords if each.arg and "named" in parts}
    values = {
        name: some
        for name, some in values.items()
        if name in signature.defaults
        and RENAMED.get(name, name) not in written
        and (name in sure or name not in _WITH_DEFAULT_CALLBACK)
        and not (is_stand_in and name == "resume_from_checkpoint")  # no code could read it there
    }
    if entries is not None and values.keys() == entries.keys() and _is_read_alike(job, entries, sure):
        parts = {"is_read_alike": "True"}

    defaults = Trainer(project, call)
    turned_on = {RENAMED.get(x, x) for x, some in values.items() for y in some if defaults.is_on(RENAMED.get(x, x), y)}
    risks = {} if entries is not None else risky_settings(project)
    refused = {setting: reason for setting, reason in risks.items() if setting not in turned_on | written}
    values = {name: some for name, some in values.items() if RENAMED.get(name, name) not in refused}

    def reading(name: str) -> str:
        if has_attributes and not dicts and name in signature.names and name in job.release.flag_types:
            return f"{holder}.{name}"
        own = [f"vars({holder})" if has_attributes else holder] * bool(holder) + [*map(job.edit.operand, dicts)]
        merged = own[0] if len(own) == 1 else "{" + ", ".join(f"**{each}" for each in own) + "}"
        default = signature.defaults[name]
        return f"{merged}.get({quoted(name)}{f', {quoted(default)}' * (default is not None)})"

    return [*(f"{name}={reading(name)}" for name in values), marker_code(values, refused, **parts)]


def _entries_of(job: Job, dicts: list[ast.expr]) -> dict[str, list[ast.expr]] | None:
    found: dict[str, list[ast.expr]] = defaultdict(list)
    for each in dicts:
        if (entries := all_entries(job.project, each)) is None:
            return None
        for name, values in entries.items():
            found[name] += values
    return found


def _open_values(job: Job, call: ast.Call) -> dict[str, list[Any]]:
    """The usual settings, those that the project mentions, and those that a run was given."""
    signature, seen = job.release.signatures["Trainer"], _seen_values(job, call)
    is_strict = job.release.ignores_unknown_trainer_arguments
    found = {}
    for name in signature.names if is_strict else signature.defaults:
        values = [*mentioned_values(job.project, name), *seen.get(name, ())]
        if name not in signature.names and name in _ORDINARY_WORDS:
            continue
        if values or (RENAMED.get(name, name) in _USUAL and name in signature.names and _is_newest(job, name)):
            found[name] = values
    return found


def _is_newest(job: Job, name: str) -> bool:
    """Of the release's spellings of its setting."""
    return name not in RENAMED or RENAMED[name] not in job.release.signatures["Trainer"].names


def _seen_values(job: Job, call: ast.Call) -> dict[str, list[Any]]:
    found, defaults = defaultdict(list), job.release.signatures["Trainer"].defaults
    for each in job.seen.calls(call) if job.seen else ():
        for name, value in each.arguments.items() if each.callee == "Trainer" else ():
            is_flag_default = name in job.release.device_flags and not isinstance(value, int | str | list)
            if name in defaults and value != defaults[name] and not is_flag_default:
                found[name].append(value)
    return found


def _is_read_alike(job: Job, entries: dict[str, list[ast.expr]], sure: set[str]) -> bool:
    """The dicts can stay as they are."""
    signature = job.release.signatures["Trainer"]
    counts = [name for name in _READ_ALIKE_AS_COUNTS if all(type(literal(x)) is int for x in entries.get(name, ()))]
    changed = [name for name in NEW_DEFAULTS if is_changed(name, signature.defaults.get(name)) and name not in sure]
    return all(
        name in (*_READ_ALIKE, *counts) and name in signature.names and name not in changed for name in entries
    ) and not (job.release.sanity_is_bounded_by_limit_value and "limit_val_batches" in entries)


def trainer_name(job: Job, user: ast.AST) -> str:
    """How `user` can spell Lightning's Trainer. It is imported if need be."""
    scope = scope_of(user)
    for name in ("Trainer", "pl", OLD_PACKAGE):
        path = lightning_path(job.project.index.dotted(ast.Name(name), scope))
        if path is not None and not _is_only_for_types(job, name, user):
            return "Trainer" if path else f"{name}.Trainer"
    if not scope.holder_of("Trainer"):
        job.edit.add_import(f"from {OLD_PACKAGE} import Trainer", user)
        return "Trainer"
    if scope.holder_of("pl") and lightning_path(job.project.index.dotted(ast.Name("pl"), scope)) is None:
        raise CannotRewrite("This needs Lightning's Trainer, but the names `Trainer` and `pl` are taken. Rename one")
    job.edit.add_import(f"import {OLD_PACKAGE} as pl", user)
    return "pl.Trainer"


def _is_only_for_types(job: Job, name: str, user: ast.AST) -> bool:
    guards = [each for each in job.project.source_of(user).tree.body if isinstance(each, ast.If)]
    imports = [x for each in guards if last_name(each.test) == "TYPE_CHECKING" for x in within(each, ast.alias)]
    return any(name == (each.asname or each.name) for each in imports)
