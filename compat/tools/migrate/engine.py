"""Text in, text out: the fixers in their order, the switch to Lightning 2, and the TODOs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from compat.diagnostics import codes as table
from compat.errors import UsageError
from compat.releases import Release
from compat.tools.analysis import Project, Source
from compat.tools.analysis.project import with_imported
from compat.tools.analysis.sources import Problem
from compat.tools.check import Finding, find
from compat.tools.constructs import epoch_end, results
from compat.tools.editing.editor import Editor
from compat.tools.editing.helpers import Helper
from compat.tools.editing.job import DIFFERENCE, NOTE, Job, Todo
from compat.tools.editing.parts import BadFile
from compat.tools.migrate.helper_module import with_helpers
from compat.tools.migrate.release_mark import with_mark, without_mark
from compat.tools.migrate.todos import moved_to, todos_in, with_todos, without_todos
from compat.tools.progress import progress
from compat.tools.registry import Fixer, Phase, fixers_in

_SWITCH = table.OLD_PACKAGE.code
# Where one of these has a TODO, what `check` finds under its code in that file is the same thing again.
_FOLLOWED_BY_NAMES = {rule.code for rule in (table.LOG_DICT, table.TRAIN_RESULT, table.EVAL_RESULT, table.HIDDENS)}


@dataclass
class Plan:
    problems: list[Problem]
    is_switched: bool  # the result imports Lightning 2
    changes: dict[Source, Source] = field(default_factory=dict)  # from each file as it is, to what it becomes
    created: list[Source] = field(default_factory=list)
    left: list[Todo] = field(default_factory=list)
    remarks: list[Todo] = field(default_factory=list)  # with their lines in the new files

    @property
    def notes(self) -> list[str]:
        return [each.message for each in self.remarks if each.code == NOTE]

    @property
    def differences(self) -> list[str]:
        """What `is_idiomatic` has left out."""
        return [each.message for each in self.remarks if each.code == DIFFERENCE]


class _Stage(NamedTuple):
    project: Project
    todos: tuple[Todo, ...] = ()
    notes: tuple[Todo, ...] = ()
    helpers: Mapping[Path, Mapping[str, Helper]] = {}


def plan(
    sources: Sequence[Source],
    release: Release,
    codes: Collection[str],
    *,
    force_switch: bool = False,
    is_guess: bool = False,
    is_idiomatic: bool = False,
) -> Plan:
    """What migrating `sources` would do. A file that turns out not to be rewritable is left as it is."""
    problems: list[Problem] = []
    while True:
        try:
            return _plan(sources, problems, release, codes, force_switch, is_guess, is_idiomatic)
        except BadFile as bad:
            problems.append(bad.problem)


def require_order(sources: Sequence[Source], release: Release, codes: Collection[str]) -> None:
    """Refuse a selection after which the code would not run."""
    found = {finding.code for finding in find(sources, release)}
    for code in sorted(found.intersection(codes)):
        rule = table.RULES[code]
        needed = found.intersection((*rule.first, *[_SWITCH] * rule.needs_switch)).difference(codes)
        if needed:
            raise UsageError(
                f"the code would not run after {code} without {', '.join(sorted(needed))}. "
                "Select those too, or leave out --select"
            )


def _plan(
    given: Sequence[Source],
    bad: list[Problem],
    release: Release,
    codes: Collection[str],
    force: bool,
    is_guess: bool,
    is_idiomatic: bool,
) -> Plan:
    codes = {*codes, table.UNCALLED_HOOK.code}  # any rewrite can wake such a hook, whichever was selected
    originals = {each.path: each for each in given if each.path not in [problem.path for problem in bad]}
    sources = with_imported(given)
    is_old = any(each.imports_old_package for each in sources)
    marked_up = {path for path, each in originals.items() if not each.is_yaml}  # these take TODOs
    if is_old:
        sources = [without_todos(each, codes) if each.path in marked_up else each for each in sources]

    through = partial(_through, writable=originals, codes=codes, is_idiomatic=is_idiomatic)
    stage = through(fixers_in(Phase.GUARD) if is_old else (), _Stage(Project(sources, release, is_guess=is_guess)))
    is_held = bool(stage.todos) and not force
    last = stage = stage if is_held else through(fixers_in(Phase.PREPARE), stage)
    if is_old and _SWITCH in codes and not is_held:
        switch = fixers_in(*(phase for phase in Phase if phase > Phase.PREPARE))
        last = through(switch, stage._replace(project=stage.project.with_files({}, only_old=True)))
    findings = [each for each in find(last.project.sources, release) if each.code in codes]
    uncalled = [each for each in findings if each.code == table.UNCALLED_HOOK.code]
    findings = [] if is_held else [each for each in findings if each not in uncalled]
    if last is stage:
        waits = {
            table.EVAL_RESULT.code: results.is_deferred(release),
            table.EPOCH_END.code: epoch_end.is_deferred(release),
        }
        findings = [each for each in findings if not waits.get(each.code)]
    findings = [each for each in findings if each.subject != "torch.load"]  # only the file can tell, so that is a note
    if last.todos or any(each.code != _SWITCH for each in findings):
        findings = [each for each in findings if each.code != _SWITCH]  # it is only waiting for those
    todos = [*last.todos, *_unexplained(findings, last)]
    is_switched = last is not stage and (force or not (todos or bad))
    if is_switched:
        stage = last

    project, created = with_helpers(stage.project, stage.helpers, originals)
    stage = stage._replace(project=project)
    notes = [] if is_held else [*stage.notes, *(_uncalled_note(each, last) for each in uncalled)]
    result = Plan(bad, is_switched or not is_old, created=created)
    is_changed = any(originals.get(each.path, each).data != each.data for each in stage.project.sources)
    by_path = defaultdict(list)
    for todo in todos:
        by_path[todo.source.path].append(todo)
    for source in stage.project.sources:
        here = by_path[source.path]
        if not source.is_yaml:
            here = sorted(
                dict.fromkeys(moved_to(source, todo) for todo in here), key=lambda todo: (todo.line, todo.code)
            )
        if source.path not in marked_up:
            result.left += here
            if source.data != originals.get(source.path, source).data:
                result.changes[originals[source.path]] = source
            continue
        marked = {todo.line + 1 for todo in todos_in(source)}  # after the switch, they stay until removed
        fresh = [each for each in here if is_old or each.line not in marked]
        final = with_todos(source, fresh)
        if is_switched:
            final = without_mark(final)
        elif is_guess and is_changed and final.imports_old_package:
            final = with_mark(final, release)
        result.left += [todo for todo in todos_in(final) if todo.code in codes]
        if final.data != originals[source.path].data:
            result.changes[originals[source.path]] = final
    finals = {each.path: each for each in (*stage.project.sources, *result.changes.values())}
    moved = dict.fromkeys(moved_to(finals[note.source.path], note) for note in notes)
    result.remarks = sorted(moved, key=lambda note: (note.source.path, note.line))
    return result


def _uncalled_note(finding: Finding, stage: _Stage) -> Todo:
    source = next(each for each in stage.project.sources if each.path == finding.path)
    return Todo(NOTE, source, _line_of(finding, source), f"{finding.message}. It stays as it is.")


def _line_of(finding: Finding, source: Source) -> int:
    lines = range(1, len(source.lines) + 1) if source.is_notebook else [finding.line]
    return next(each for each in lines if source.locate(each) == (finding.cell, finding.line))


def _through(
    fixers: Sequence[Fixer], stage: _Stage, writable: Collection[Path], codes: Collection[str], is_idiomatic: bool
) -> _Stage:
    for rewrite in progress(fixers, "Applying", "rules"):
        job = Job(stage.project, Editor(stage.project, writable, stage.helpers), codes, is_idiomatic=is_idiomatic)
        rewrite(job)
        changed = job.edit.finish()
        project = stage.project.with_files(changed) if changed else stage.project
        stage = _Stage(project, (*stage.todos, *job.todos), (*stage.notes, *job.notes), job.edit.helpers)
    return stage


def _unexplained(findings: Sequence[Finding], stage: _Stage) -> list[Todo]:
    """What `check` still finds, but for the statements about which a fixer has already said more."""
    sources = {source.path: source for source in stage.project.sources}
    moved = (moved_to(sources[todo.source.path], todo) for todo in stage.todos)
    explained = {(todo.source, todo.line) for todo in moved}
    explained_codes = {(todo.source.path, todo.code) for todo in stage.todos if todo.code in _FOLLOWED_BY_NAMES}
    todos = []
    for finding in findings:
        source = sources[finding.path]
        is_waiting = finding.code == table.EPOCH_END.code and (finding.path, table.LOG_DICT.code) in explained_codes
        if is_waiting or (finding.path, finding.code) in explained_codes:
            continue
        line = _line_of(finding, source)
        todo = Todo(finding.code, source, line, f"{finding.message.rstrip('.')}. Instead: {finding.remedy}")
        if source.is_yaml or (source, moved_to(source, todo).line) not in explained:
            todos.append(todo)
    return todos
