"""Where a checkpoint or an early stop needs one of `monitor_classes`, that class takes the place of Lightning's.

Other fixers have to know these callbacks until the end, so a call first gets the keyword `stand_in`, which names the
class. It is replaced just ahead of the imports.
"""

from __future__ import annotations

import ast
import re

from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.analysis import OLD_PACKAGE, lightning2
from compat.tools.analysis.facts.checkpoints import checks_between_steps
from compat.tools.analysis.facts.configs import yaml_items
from compat.tools.analysis.facts.names import old_names_in_text
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import arguments_of, last_name, quoted, text_of
from compat.tools.analysis.yaml_files import Item
from compat.tools.editing.job import Job
from compat.tools.emit.monitor_classes import CHECKPOINT, EARLY_STOPPING, WITH_LAST, monitor_classes
from compat.tools.registry import Phase, fixer

_RULES = {"ModelCheckpoint": codes.CHECKPOINT_ARGUMENT, "EarlyStopping": codes.CALLBACK_ARGUMENT}
_SAVES_LAST = re.compile(r"""save_last["']?\]? *[:=] *(?! |False|false|None|null)""")
_GPU_OPTIONS = (
    "memory_utilization",
    "gpu_utilization",
    "intra_step_time",
    "inter_step_time",
    "fan_speed",
    "temperature",
)
_DEVICE_STATS = '''import lightning.pytorch as pl


class DeviceStats(pl.callbacks.DeviceStatsMonitor):
    """Takes, and ignores, the options of GPUStatsMonitor."""

    def __init__(self, **options):
        super().__init__()
'''


def ask_for(job: Job, call: ast.Call, name: str | None) -> None:
    if name is not None:
        job.edit.arguments(call, {}, [f"stand_in={quoted(name)}"])


def stops_otherwise(release: Release) -> bool:
    """`EarlyStopping` had other defaults, or checked at other moments."""
    return release.early_stop_timing_is_chosen == "never"


def for_unread_checkpoint(job: Job) -> str | None:
    """The class for a `ModelCheckpoint` whose arguments cannot be read. None if Lightning 2's own will do."""
    release, texts = job.release, [source.text for source in job.project.sources]
    gone = set(release.signatures["ModelCheckpoint"].names) - lightning2.KEYWORDS["ModelCheckpoint"]
    if release.implied_monitors or any(re.search(rf"\b{name}\b", text) for name in gone for text in texts):
        return CHECKPOINT
    is_by_steps = any("every_n_train_steps" in text for text in texts)
    if any(checks_between_steps(each, is_by_steps=is_by_steps) for each in trainers_in(job.project)):
        return CHECKPOINT
    return WITH_LAST if any(map(_SAVES_LAST.search, texts)) else None


def _for_unread(job: Job, name: str) -> str | None:
    if name == "ModelCheckpoint":
        return for_unread_checkpoint(job)
    return EARLY_STOPPING if stops_otherwise(job.release) else None


@fixer(Phase.IMPORTS)
def rewrite(job: Job) -> None:
    project, edit = job.project, job.edit
    for call in project.lightning_calls(*_RULES):
        if (marker := arguments_of(call).get("stand_in")) is not None:
            edit.arguments(call, {marker: []})
            edit.replace(call.func, edit.helper(text_of(marker) or "", monitor_classes(project), call))
    for node in _bases_and_factories(job):
        name = project.lightning_name(node)
        if new := _for_unread(job, name):
            with job.attempt(_RULES[name], node):
                edit.replace(node, edit.helper(new, monitor_classes(project), node))
    for place, dotted in old_names_in_text(project):
        name = dotted.rpartition(".")[2]
        if name in _RULES and (new := _for_unread(job, name)):
            with job.attempt(_RULES[name], place):
                respell(job, place, edit.helper_path(new, monitor_classes(project), place))


@fixer()
def ignore_gpu_options(job: Job) -> None:
    """A configuration that gives `GPUStatsMonitor` its options needs a class that takes them."""
    project = job.project
    if any(item.key in _GPU_OPTIONS for item in yaml_items(project)):
        for place, dotted in old_names_in_text(project):
            if dotted.endswith(".GPUStatsMonitor"):
                with job.attempt(codes.CALLBACK_ARGUMENT, place):
                    respell(job, place, job.edit.helper_path("DeviceStats", _DEVICE_STATS, place))
                    job.note(
                        "GPUStatsMonitor became DeviceStatsMonitor, which logs other figures.",
                        place,
                    )


def respell(job: Job, place: ast.Constant | Item, dotted: str) -> None:
    """Have a configuration name another class."""
    if isinstance(place, Item):
        job.edit.replace_value(place, dotted)
    else:
        job.edit.replace(place, quoted(dotted))


def _bases_and_factories(job: Job) -> list[ast.expr]:
    """The two classes, where they are derived from, or handed to what calls them."""
    project = job.project
    calls = [call for call in project.nodes(ast.Call) if last_name(call) not in ("isinstance", "issubclass")]
    nodes = [*(base for cls in project.callbacks for base in cls.node.bases), *(x for call in calls for x in call.args)]
    named = [node for node in nodes if isinstance(node, ast.Name | ast.Attribute)]
    return [
        node
        for node in named
        if project.lightning_name(node) in _RULES and project.dotted(node).startswith(OLD_PACKAGE)
    ]


@fixer(Phase.IMPORTS, after=[rewrite])
def drop_imports(job: Job) -> None:
    """Those of the two classes, in a file that now uses only their stand-ins."""
    project = job.project
    for statement in project.nodes(ast.ImportFrom):
        source = project.source_of(statement)
        if _RULES.keys().isdisjoint(alias.name for alias in statement.names) or source.path.name == "__init__.py":
            continue
        used = {node.id for node in project.nodes(ast.Name, source)}
        replaced = {"ModelCheckpoint": {CHECKPOINT, WITH_LAST}, "EarlyStopping": {EARLY_STOPPING}}
        kept = [x for x in statement.names if (x.asname or x.name) in used or used.isdisjoint(replaced.get(x.name, ()))]
        if len(kept) < len(statement.names) and (statement.module or "").startswith(OLD_PACKAGE):
            with job.attempt(codes.OLD_PACKAGE, statement):
                names = ", ".join(map(ast.unparse, kept))
                job.edit.instead(statement, *[f"from {statement.module} import {names}"] * bool(kept))
