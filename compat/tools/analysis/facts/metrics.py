"""Which metrics a program logs, and which it looks up by name."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from compat.tools.analysis import Class, Project, Source, scope_of
from compat.tools.analysis.dicts import Entry, loose_content, written_entries
from compat.tools.analysis.facts.configs import yaml_items
from compat.tools.analysis.syntax import arguments_of, calls_in, last_name, text_of, texts_in, words_in

EPOCH_LEVELS = {"on_step": False, "on_epoch": True}  # the options of a value that is logged once an epoch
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
    return [call for call in calls if last_name(getattr(call.func, "value", None)) in ("self", "pl_module")]


def logged_by(project: Project, modules: Sequence[Class]) -> Logged:
    classes = {*project.callbacks, *(each for cls in modules for each in cls.lineage())}
    names: set[str | None] = set()
    in_functions = [call for each in project.sources for call in log_calls(each.tree) if not project.class_of(call)]
    for call in (*in_functions, *(call for cls in classes for call in log_calls(cls.node))):
        first = arguments_of(call, ("name",)).get("name")
        if last_name(call) == "log":
            names.add(text_of(first))
            continue
        if isinstance(first, ast.Subscript) and (outer := loose_content(project, first.value)):
            entry = outer.get(text_of(first.slice) or "")
            first = entry.value if entry else None
        content = loose_content(project, first)
        names.update([entry.key for entry in content.entries] if content else [None])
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
    names = {"val_loss", "checkpoint_on", "early_stop_on"}
    holders: list[ast.AST] = [each.value for each in _monitor_entries(project)]
    holders += project.lightning_calls("EarlyStopping", "ModelCheckpoint")
    holders += [call for call in project.calls("add_argument") if re.search("monitor|metric", " ".join(texts_in(call)))]
    for holder in holders:
        values = [value for each in ast.walk(holder) if isinstance(each, ast.Name) for value in project.values_of(each)]
        for text in (text for each in (holder, *values) for text in texts_in(each)):
            names.update([text, *_FIELD.findall(text)])
    return names | _read_from_results(project)


def _read_from_results(project: Project) -> set[str]:
    names = set()
    for node in (*project.attributes("callback_metrics"), *project.calls("test")):
        scope = scope_of(node)
        if isinstance(node, ast.Attribute) or "trainer" in " ".join(words_in(node)).lower():
            keys = [each.slice for each in scope.nodes(ast.Subscript)]
            keys += [call.args[0] for call in scope.nodes(ast.Call) if last_name(call) == "get" and call.args]
            names |= {text for key in keys if (text := text_of(key))}
    return names
