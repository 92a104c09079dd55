"""What the steps and their ends return."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.check.detectors.hooks import EPOCH_ENDS, STEP_ENDS
from compat.tools.check.dicts import entries
from compat.tools.check.findings import Sighting
from compat.tools.check.project import Project
from compat.tools.check.syntax import last_name, text_of
from compat.tools.classes import Class, Role
from compat.tools.outline import Scope
from compat.tools.sources import Source

_RETURNING = frozenset({"training_step", "validation_step", "test_step", *STEP_ENDS, *EPOCH_ENDS})
_KEYS = {
    "log": codes.LOG_DICT,
    "progress_bar": codes.BAR_DICT,
    "prog": codes.BAR_DICT,
    "checkpoint_on": codes.MONITOR_KEY,
    "early_stop_on": codes.MONITOR_KEY,
}
_DEFAULT_MONITOR = "val_loss"


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    for cls in project.index.classes_in(source):
        for name, method in cls.methods.items() if cls.role is Role.MODULE else ():
            if name in _RETURNING:
                yield from _returned(name, project.index.scope_of(method), cls, project)


def _returned(hook: str, scope: Scope, cls: Class, project: Project) -> Iterator[Sighting]:
    for statement in scope.nodes(ast.Return):
        found = entries(statement.value, scope, project.index)
        if hook == "training_step" and found and isinstance(statement.value, ast.List):
            yield Sighting(codes.NAMED_LOSSES, statement.value, "a list of named losses")
            continue
        for entry in found:
            if _was_ignored(entry.key, project):
                continue
            if entry.key in _KEYS:
                yield Sighting(_KEYS[entry.key], entry.node, entry.key)
            elif entry.key == "hiddens" and hook.startswith("training"):
                yield Sighting(codes.HIDDENS, entry.node, entry.key, only_if_old=True)
            elif _is_monitored(entry.key, hook, cls, project) and not _is_logged(entry.key, cls, project):
                yield Sighting(codes.MONITOR_KEY, entry.node, entry.key, only_if_old=hook not in EPOCH_ENDS)


def _was_ignored(key: str, project: Project) -> bool:
    """Later releases dropped these as Lightning 2 does."""
    release = project.sure_release
    if release is None or key == "hiddens":
        return False
    is_for_display = _KEYS.get(key) in (codes.LOG_DICT, codes.BAR_DICT)
    return not (release.reads_logging_keys if is_for_display else release.returned_dicts_reach_callbacks)


def _is_monitored(key: str, hook: str, cls: Class, project: Project) -> bool:
    if hook.startswith("test"):
        return False
    if hook in EPOCH_ENDS:
        return key in project.monitors or key == _DEFAULT_MONITOR
    goes_to_an_end = any(project.declares(cls, end) for end in EPOCH_ENDS if end[:3] == hook[:3] == "val")
    if key == "loss":  # every module returns one, so another file's monitor tells nothing
        return hook.startswith("training") and cls.source in project.monitors.get(key, ())
    return key in project.monitors and not goes_to_an_end


def _is_logged(key: str, cls: Class, project: Project) -> bool:
    for scope in project.method_scopes(cls):
        for call in scope.nodes(ast.Call):
            if call.args and last_name(call.func) == "log" and text_of(call.args[0]) == key:
                return True
            logged = (
                entries(call.args[0], scope, project.index) if call.args and last_name(call.func) == "log_dict" else []
            )
            if any(entry.key == key for entry in logged):
                return True
    return False
