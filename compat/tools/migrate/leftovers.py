"""What `check` still finds once the fixers have run, as TODOs and notes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from compat.diagnostics import codes as table
from compat.tools.analysis import Project, Source
from compat.tools.check import Finding, find
from compat.tools.constructs import epoch_end, results
from compat.tools.editing.job import NOTE, Todo
from compat.tools.migrate.todos import moved_to

_SWITCH = table.OLD_PACKAGE.code
# Where one of these has a TODO, what `check` finds under its code in that file is the same thing again.
_FOLLOWED_BY_NAMES = {rule.code for rule in (table.LOG_DICT, table.TRAIN_RESULT, table.EVAL_RESULT, table.HIDDENS)}


class Leftovers(NamedTuple):
    todos: list[Todo]
    notes: list[Todo]


def leftovers_in(project: Project, todos: Sequence[Todo], codes: Collection[str], *, tried_switch: bool) -> Leftovers:
    """`todos` are those that the fixers have left."""
    sources = {source.path: source for source in project.sources}
    findings = [each for each in find(project.sources, project.release) if each.code in codes]
    notes = [
        _at(each, sources[each.path], NOTE, f"{each.message}. It stays as it is.")
        for each in findings
        if each.code == table.UNCALLED_HOOK.code
    ]
    excused = {
        table.UNCALLED_HOOK.code: True,
        table.EVAL_RESULT.code: not tried_switch and results.is_deferred(project.release),
        table.EPOCH_END.code: not tried_switch and epoch_end.is_deferred(project.release),
    }
    # Only the file can tell whether `torch.load` opens it, so that is a note.
    findings = [each for each in findings if not excused.get(each.code) and each.subject != "torch.load"]
    if todos or any(each.code != _SWITCH for each in findings):
        findings = [each for each in findings if each.code != _SWITCH]  # it is only waiting for those
    return Leftovers(_unexplained(findings, project, todos), notes)


def _unexplained(findings: Sequence[Finding], project: Project, said: Sequence[Todo]) -> list[Todo]:
    """Without the statements about which a fixer has already said more."""
    sources = {source.path: source for source in project.sources}
    moved = (moved_to(sources[todo.source.path], todo) for todo in said)
    explained = {(todo.source, todo.line) for todo in moved}
    explained_codes = {(todo.source.path, todo.code) for todo in said if todo.code in _FOLLOWED_BY_NAMES}
    todos = []
    for finding in findings:
        source = sources[finding.path]
        is_waiting = finding.code == table.EPOCH_END.code and (finding.path, table.LOG_DICT.code) in explained_codes
        if is_waiting or (finding.path, finding.code) in explained_codes:
            continue
        todo = _at(finding, source, finding.code, f"{finding.message.rstrip('.')}. Instead: {finding.remedy}")
        if source.is_yaml or (source, moved_to(source, todo).line) not in explained:
            todos.append(todo)
    return todos


def _at(finding: Finding, source: Source, code: str, message: str) -> Todo:
    lines = range(1, len(source.lines) + 1) if source.is_notebook else [finding.line]
    line = next(each for each in lines if source.locate(each) == (finding.cell, finding.line))
    return Todo(code, source, line, message)
