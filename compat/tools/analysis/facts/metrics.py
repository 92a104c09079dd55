"""Which metrics a program logs, and which it looks up by name."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from compat.tools.analysis import Class, Function, Project, Source, parameters, scope_of
from compat.tools.analysis.dicts import Entry, KnownEntry, loose_content, nested_keys, possible_content, written_entries
from compat.tools.analysis.facts.configs import yaml_items
from compat.tools.analysis.facts.returns import looks_like_number
from compat.tools.analysis.outline import Scope
from compat.tools.analysis.syntax import (
    arguments_of,
    calls_in,
    is_name,
    is_on_self,
    last_name,
    receiver_of,
    returns_of,
    text_of,
    texts_in,
    within,
    words_in,
)
from compat.tools.analysis.texts import possible_texts

EPOCH_LEVELS = {"on_step": False, "on_epoch": True}  # the options of a value that is logged once an epoch
STEP_LOGGER, EPOCH_LOGGER = "log_step_output", "log_epoch_output"  # the helpers that log a dict at run time
LAST_BATCH_LOG = "LastBatchLog"  # a helper, whose `log` stands in for the module's
_METRIC_VIEWS = ("callback_metrics", "logged_metrics", "progress_bar_metrics", "progress_bar_dict")
_INSPECTING = ("getattr", "hasattr", "setattr", "isinstance", "super", "type")
_SUFFIX = re.compile(r"(_step|_epoch)?(/dataloader_idx_\d+)?$")
_FIELD = re.compile(r"\{([\w/]+)[:}]")


class Logged(NamedTuple):
    names: frozenset[str]
    is_partial: bool  # further names are computed

    def may_hold(self, name: str) -> bool:
        logged_as = _SUFFIX.sub("", name)
        return self.is_partial or not self.names.isdisjoint((name, logged_as)) or name in ("epoch", "step")


@lru_cache(maxsize=1024)
def log_calls(node: ast.AST) -> list[ast.Call]:
    calls = calls_in(node, "log", "log_dict")
    return [call for call in calls if last_name(module_of(call)) in ("self", "pl_module")]


def module_of(log: ast.Call) -> ast.expr:
    """The object that a call of `log` or `log_dict` is for."""
    receiver = receiver_of(log)
    is_wrapped = isinstance(receiver, ast.Call) and last_name(receiver).startswith(LAST_BATCH_LOG)
    return receiver.args[0] if isinstance(receiver, ast.Call) and is_wrapped else receiver


def missing_levels(call: ast.Call) -> list[str]:
    """The arguments that a call lacks, to log for the epoch by default in any hook."""
    given = arguments_of(call, ("",) * (3 + (last_name(call) == "log")) + tuple(EPOCH_LEVELS))
    return [f"{name}={value}" for name, value in EPOCH_LEVELS.items() if name not in given]


def may_log(function: Function) -> bool:
    """It logs, or hands the module to a function that could."""
    calls = within(function, ast.Call)
    hands_over = any(
        is_name(each, "self") for call in calls if last_name(call) not in _INSPECTING for each in call.args
    )
    return hands_over or bool(log_calls(function))


def reads_metrics(cls: Class, hook: str) -> bool:
    return any(not words_in(each).isdisjoint(_METRIC_VIEWS) for each in cls.reached_from(hook))


def logs_made_by(project: Project, cls: Class, *hooks: str) -> list[ast.Call]:
    """The calls of the module's `log` and `log_dict` in those hooks, in their helpers, and in functions given it."""
    waiting = [(each, {"self", "pl_module"}) for each in cls.reached_from(*hooks)]
    found = []
    for function, names in waiting:  # which grows
        for call in within(function, ast.Call):
            if last_name(call) in ("log", "log_dict") and last_name(module_of(call)) in names:
                found.append(call)
            places = [place for place, each in enumerate(call.args) if isinstance(each, ast.Name) and each.id in names]
            body = project.meaning(call.func) if places and not is_on_self(call.func) else None
            if isinstance(body, Scope) and isinstance(body.node, Function):
                entry = body.node, {each.arg for place, each in enumerate(parameters(body.node)) if place in places}
                waiting += [entry] * (entry not in waiting)
    return list(dict.fromkeys(found))


def calls_helper(node: ast.AST, *names: str) -> list[ast.Call]:
    """The calls of a helper that `migrate` has added. Its name has a number if the project used it already."""
    return [
        call for call in within(node, ast.Call) if isinstance(call.func, ast.Name) and call.func.id.startswith(names)
    ]


def returned_names(project: Project, value: ast.expr) -> set[str]:
    """The names under which callbacks may have seen the entries of a returned dict."""
    entries, nested = possible_content(project, value, computed=True), nested_keys(project)
    inner = [each.value for each in entries if each.key in nested]
    names = {each.key for value in inner for each in possible_content(project, value, computed=True)}
    return names | {each.key for each in entries if project.release.returned_dicts_reach_callbacks} - {*nested, "loss"}


def _logged_at_run_time(project: Project, cls: Class) -> Iterator[str | None]:
    if calls_in(cls.node, "logged"):  # the epoch end logs what went through the `log` of a `StepResult`
        firsts = [call.args[0] for call in cls.nodes(ast.Call) if last_name(call) == "log" and call.args]
        yield from (name for first in firsts for name in possible_texts(project, first))
    for call in (each for each in calls_helper(cls.node, STEP_LOGGER, EPOCH_LOGGER) if not each.keywords):
        yield from (None, *returned_names(project, call.args[-1]))
        if last_name(getattr(call.args[-1], "value", call.args[-1])) == "outputs":  # those of the steps
            hook = getattr(project.function_of(call), "name", "")
            for step in cls.definitions("test_step" if "test" in hook else "validation_step"):
                values = [each.value for each in returns_of(step) if each.value]
                values += [each.args[0] for each in calls_in(step, "append") if each.args]
                yield from (name for value in values for name in returned_names(project, value))


def logged_by(project: Project, modules: Sequence[Class]) -> Logged:
    classes = {*project.callbacks, *(each for cls in modules for each in cls.lineage())}
    names = {name for cls in classes for name in _logged_at_run_time(project, cls)}
    in_functions = [call for each in project.sources for call in log_calls(each.tree) if not project.class_of(call)]
    for call in (*in_functions, *(call for cls in classes for call in log_calls(cls.node))):
        first = arguments_of(call, ("name",)).get("name")
        if last_name(call) == "log":
            names.update([text_of(first), *possible_texts(project, first)])
            continue
        if isinstance(first, ast.Subscript) and (outer := loose_content(project, first.value)):
            entry = outer.get(text_of(first.slice) or "")
            first = entry.value if entry else None
        content = loose_content(project, first)
        names.update([entry.key for entry in content.entries] if content else [None])
        names.update(entry.key for entry in possible_content(project, first, computed=True))
    return Logged(frozenset(filter(None, names)), None in names)


def _monitor_entries(project: Project) -> list[Entry]:
    """The keywords that have `monitor` in their name, and the entries of dicts under that key."""
    keywords = [Entry(each.arg, each.value) for each in project.nodes(ast.keyword) if "monitor" in (each.arg or "")]
    return keywords + [
        each for node in project.nodes(ast.Dict) for each in written_entries(node) or () if each.key == "monitor"
    ]


@lru_cache(maxsize=1)
def monitors_in(project: Project) -> dict[str | None, set[Source]]:
    """Each name that is written out as a `monitor`, with the files in which it is."""
    found = defaultdict(set)
    for entry in _monitor_entries(project):
        if entry.key == "monitor":
            found[text_of(entry.value)].add(project.source_of(entry.value))
    for item in yaml_items(project):
        if item.key == "monitor":
            found[item.value].add(item.source)
    return dict(found)


def looked_up(project: Project) -> set[str]:
    """The names that monitors, file name templates and readers of `callback_metrics` or of a test's results use."""
    return _monitored(project) | read_from_results(project)


def may_be_no_numbers(project: Project, entries: Iterable[Entry | KnownEntry]) -> list[str]:
    """The keys of a returned dict that code takes from `callback_metrics`, and whose values `self.log` may refuse."""
    if not (project.release.returned_dicts_reach_callbacks and project.attributes("callback_metrics")):
        return []
    names = read_from_results(project) - _monitored(project) - {*nested_keys(project)}
    read = [each for each in entries if each.key and each.key in names and not each.key.endswith(("loss", "acc"))]
    return sorted({each.key for each in read if each.key and not looks_like_number(project, each.value)})


def _monitored(project: Project) -> set[str]:
    names = {"val_loss", "checkpoint_on", "early_stop_on"}
    holders: list[ast.AST] = [each.value for each in _monitor_entries(project)]
    holders += project.lightning_calls("EarlyStopping", "ModelCheckpoint")
    holders += [call for call in project.calls("add_argument") if re.search("monitor|metric", " ".join(texts_in(call)))]
    for holder in holders:
        values = [value for each in ast.walk(holder) if isinstance(each, ast.Name) for value in project.values_of(each)]
        for text in (text for each in (holder, *values) for text in texts_in(each)):
            names.update([text, *_FIELD.findall(text)])
    return names


def read_from_results(project: Project) -> set[str]:
    """The keys that code near `callback_metrics`, or near a test, looks up."""
    names = set()
    for node in (*project.attributes("callback_metrics"), *project.calls("test")):
        scope = scope_of(node)
        if isinstance(node, ast.Attribute) or "trainer" in " ".join(words_in(node)).lower():
            keys = [each.slice for each in scope.nodes(ast.Subscript)]
            keys += [call.args[0] for call in scope.nodes(ast.Call) if last_name(call) == "get" and call.args]
            names |= {text for key in keys if (text := text_of(key))}
    return names
