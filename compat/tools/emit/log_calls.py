"""The calls of `self.log` that say what a returned dict said.

Lightning 2 refuses a name that one hook logs twice with different options, so each is logged once.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from compat.releases import Release
from compat.tools.analysis import Function
from compat.tools.analysis.dicts import DictContent, dict_content, nested_keys, written_entries
from compat.tools.analysis.facts.hooks import require_own_log
from compat.tools.analysis.facts.metrics import may_be_no_numbers
from compat.tools.analysis.facts.returns import looks_like_collection
from compat.tools.analysis.syntax import CannotRewrite, is_plain, quoted, same, unused_name, uses_of
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job, Rewriter


class _Group(NamedTuple):
    """The `log` or the `progress_bar` dict."""

    key: str
    code: str
    value: ast.expr
    keys: set[str] | None  # None where they are computed, or set on some paths only
    possible: set[str] | None  # all that it has on any path. None where they are computed


def for_callbacks(release: Release) -> str:
    """The options of a value that is only monitored. From 0.10, callbacks saw only what was shown or logged."""
    return "prog_bar=True, " * (release.callbacks_see == "shown") + "logger=False"


@dataclass
class LogCalls(Rewriter):
    """`holder` names the dict. Without one, the values are taken from where they are written."""

    function: Function
    content: DictContent
    holder: str | None
    lines: list[str] = field(default_factory=list)
    groups: list[_Group] = field(default_factory=list)

    def value(self, key: str) -> str:
        entry = self.content.get(key)
        return f"{self.holder}[{quoted(key)}]" if self.holder or entry is None else self.edit.code(entry.value)

    def code_of(self, key: str) -> str:
        """That of a nested dict, once it is logged."""
        return next((group.code for group in self.groups if group.key == key), None) or self.value(key)

    def log_nested(self, *, is_read_again: bool, logs_the_bar: bool = False) -> None:
        log, bar = (self._group(key) for key in nested_keys(self.project))
        if log and bar and self._holds_all(log, bar):
            self._log_group(self._named(log, "logs") if is_read_again else log, ", prog_bar=True")
            return
        may_overlap = log and bar and not (log.possible and bar.possible and log.possible.isdisjoint(bar.possible))
        if log:
            log = self._named(log, "logs") if is_read_again or may_overlap else log
            self._log_group(log, "")
        if bar:
            bar = self._named(bar, "shown") if is_read_again or may_overlap else bar
            options = ", prog_bar=True" + ", logger=False" * (not (logs_the_bar or self.release.rows_hold_the_bar))
            if log and may_overlap:
                rest = f"{{name: value for name, value in {bar.code}.items() if name not in {log.code}}}"
                self.lines.append(f"self.log_dict({rest}{options})")
                self.groups.append(bar)
            else:
                self._log_group(bar, options)

    def log_top_level(self, key: str, options: str) -> None:
        """Unless a nested dict has that key already, and so had the last word."""
        is_copy = self.value(key).replace("'", '"') in [f"{group.code}[{quoted(key)}]" for group in self.groups]
        if is_copy or any(group.keys and key in group.keys for group in self.groups):
            return
        start = "self.log("
        if key in may_be_no_numbers(self.project, self.content.entries):
            start = f"{self.edit.helper('show_to_callbacks', stock('returned_dicts'), self.function)}(self, "
        line = f"{start}{quoted(key)}, {self.value(key)}{options})"
        doubtful = [group for group in self.groups if group.possible is None or key in group.possible]
        unknown = [f"{quoted(key)} not in {group.code}" for group in doubtful]
        self.lines.append(f"if {' and '.join(unknown)}:\n    {line}" if unknown else line)

    def _group(self, key: str) -> _Group | None:
        entry, project = self.content.get(key), self.project
        if entry is None:
            return None
        inner = dict_content(project, entry.value)
        if inner is not None and not inner.entries and written_entries(entry.value) is not None:
            return None
        for each in inner.entries if inner else ():
            if not each.is_spread and looks_like_collection(project, each.value):
                raise CannotRewrite("self.log takes single numbers, and this value is none", each.value)
        written = {each.written_key for each in inner.entries} if inner else {None}
        certain = None if inner is None or inner.is_partial else inner.keys
        return _Group(
            key, self.value(key), entry.value, certain, None if None in written else set(filter(None, written))
        )

    def _holds_all(self, log: _Group, bar: _Group) -> bool:
        if isinstance(log.value, ast.Name) and same(log.value, bar.value):
            return True
        return log.keys is not None and bar.keys is not None and bar.keys <= log.keys

    def _named(self, group: _Group, wanted: str) -> _Group:
        if self.holder or is_plain(group.value):
            return group
        name = unused_name(wanted, self.function)
        self.lines.append(f"{name} = {group.code}")
        return group._replace(code=name, value=ast.Name(name))

    def _log_group(self, group: _Group, options: str) -> None:
        if group.keys is None:
            group = self._named(group, "logs" if not self.groups else "shown")
        self.groups.append(group)
        node = group.value
        pairs = list(zip(node.keys, node.values, strict=True)) if isinstance(node, ast.Dict) and not self.holder else []
        # A dict of several lines would lose its layout, unless it has comments to keep.
        is_spread_out = "\n" in group.code and "#" not in group.code and len(group.keys or ()) == len(pairs)
        if pairs and all(key for key, _ in pairs) and (len(pairs) == 1 or is_spread_out):
            self.lines += [f"self.log({self.edit.code(x)}, {self.edit.code(y)}{options})" for x, y in pairs if x]
        else:
            self.lines.append(f"self.log_dict({group.code}{options})")


def log_calls_for(job: Job, statement: ast.Return, content: DictContent) -> LogCalls:
    """Ready to log the returned dict, which is given a name first unless it is written out on the spot."""
    project, edit, value = job.project, job.edit, statement.value
    function = project.function_of(statement)
    assert value is not None
    assert function is not None
    require_own_log(project.class_of(statement))
    block = project.block_of(statement)
    previous = block[block.index(statement) - 1]
    if isinstance(value, ast.Name) and isinstance(previous, ast.Assign) and _is_written_out(previous.value, content):
        is_its_only_name = list(map(ast.unparse, previous.targets)) == [value.id]
        if is_its_only_name and not uses_of(value.id, previous.value):
            edit.instead(previous)
            value = previous.value
    if _is_written_out(value, content):
        return LogCalls(job, function, content, None)
    holder = value.id if isinstance(value, ast.Name) else unused_name("output", function)
    naming = [] if isinstance(value, ast.Name) else [f"{holder} = {edit.code(value)}"]
    return LogCalls(job, function, content, holder, naming)


def _is_written_out(node: ast.expr, content: DictContent) -> bool:
    written = written_entries(node)
    return (
        written is not None
        and not content.is_partial
        and [each.value for each in written] == [each.value for each in content.entries]
    )
