"""Text in, text out: the fixers in their order, the switch to Lightning 2, and the TODOs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from compat.diagnostics import codes as table
from compat.errors import UsageError
from compat.releases import Release
from compat.tools.analysis import Project, Source
from compat.tools.analysis.project import with_imported
from compat.tools.analysis.sources import Problem
from compat.tools.check import find
from compat.tools.editing.editor import Editor
from compat.tools.editing.helpers import Helper
from compat.tools.editing.job import Job, Todo
from compat.tools.editing.parts import BadFile
from compat.tools.migrate.helper_module import with_helpers
from compat.tools.migrate.leftovers import Leftovers, leftovers_in
from compat.tools.migrate.plans import Plan, Request
from compat.tools.migrate.release_mark import with_mark, without_mark
from compat.tools.migrate.seen import Seen, Witness
from compat.tools.migrate.todos import moved_to, todos_in, with_todos, without_todos
from compat.tools.progress import progress
from compat.tools.registry import Fixer, Phase, fixers_in

_SWITCH = table.OLD_PACKAGE.code


def plan(sources: Sequence[Source], release: Release, codes: Collection[str], **options: Any) -> Plan:
    """What migrating `sources` would do. A file that turns out not to be rewritable is left as it is.

    `options` are the other fields of a `Request`.
    """
    # Any rewrite can wake a hook that the release never called, whichever was selected.
    request = Request(release, {*codes, table.UNCALLED_HOOK.code}, **options)
    problems: list[Problem] = []
    while True:
        try:
            return _Migration(sources, request, problems).plan()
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


class _Stage(NamedTuple):
    """The project after some of the fixers, and what they have said so far."""

    project: Project
    todos: tuple[Todo, ...] = ()
    notes: tuple[Todo, ...] = ()
    helpers: Mapping[Path, Mapping[str, Helper]] = {}


class _Migration:
    def __init__(self, given: Sequence[Source], request: Request, problems: list[Problem]) -> None:
        self._request, self._problems = request, problems
        refused = {problem.path for problem in problems}
        self._writable = {each.path: each for each in given if each.path not in refused}
        self._sources = with_imported(given)
        self._is_old = any(each.imports_old_package for each in self._sources)
        self._unmarked = [
            without_todos(each, request.codes) if self._is_old and self._takes_todos(each) else each
            for each in self._sources
        ]
        self._witness = None if request.run is None else Witness(request.run, self._sources)

    def plan(self) -> Plan:
        request = self._request
        stage = _Stage(Project(self._unmarked, request.release, is_guess=request.is_guess))
        stage = self._through(fixers_in(Phase.GUARD) if self._is_old else (), stage)
        is_held = bool(stage.todos) and not request.force_switch
        last = stage = stage if is_held else self._through(fixers_in(Phase.PREPARE), stage)
        tries_switch = self._is_old and _SWITCH in request.codes and not is_held
        if tries_switch:
            switch = fixers_in(*(phase for phase in Phase if phase > Phase.PREPARE))
            last = self._through(switch, stage._replace(project=stage.project.with_files({}, only_old=True)))
        left = Leftovers([], [])
        if not is_held:
            left = leftovers_in(last.project, last.todos, request.codes, tried_switch=tries_switch)
        todos = [*last.todos, *left.todos]
        is_switched = tries_switch and (request.force_switch or not (todos or self._problems))
        stage = last if is_switched else stage
        return self._result(stage, todos, [] if is_held else [*stage.notes, *left.notes], is_switched)

    def _takes_todos(self, source: Source) -> bool:
        return source.path in self._writable and not source.is_yaml

    def _through(self, fixers: Sequence[Fixer], stage: _Stage) -> _Stage:
        for rewrite in progress(fixers, "Applying", "rules", in_logs=False):
            edit = Editor(stage.project, self._writable, stage.helpers)
            job = Job(stage.project, edit, self._request.codes, is_idiomatic=self._request.is_idiomatic)
            if self._witness is not None:
                job.seen = Seen(self._witness, stage.project, job.notes.append)
            rewrite(job)
            changed = edit.finish()
            project = stage.project.with_files(changed) if changed else stage.project
            stage = _Stage(project, (*stage.todos, *job.todos), (*stage.notes, *job.notes), edit.helpers)
        return stage

    def _result(self, stage: _Stage, todos: Sequence[Todo], notes: Sequence[Todo], is_switched: bool) -> Plan:
        project, created = with_helpers(stage.project, stage.helpers, self._writable)
        result = Plan(self._problems, is_switched or not self._is_old, created=created)
        result.helpers = {
            name for some in stage.helpers.values() for each in some.values() for name in each.definitions
        }
        is_changed = any(new.data != old.data for old, new in zip(self._unmarked, project.sources, strict=True))
        by_path = defaultdict(list)
        for todo in todos:
            by_path[todo.source.path].append(todo)
        finals = {}
        for source in project.sources:
            final, here = source, _placed(by_path[source.path], source)
            if self._takes_todos(source):
                final = self._marked_up(source, here, is_switched, is_changed)
                here = [todo for todo in todos_in(final) if todo.code in self._request.codes]
            result.left += here
            finals[source.path] = final
            if final.data != self._writable.get(source.path, final).data:
                result.changes[self._writable[source.path]] = final
        moved = dict.fromkeys(moved_to(finals[note.source.path], note) for note in notes)
        result.remarks = sorted(moved, key=lambda note: (note.source.path, note.line))
        return result

    def _marked_up(self, source: Source, todos: Sequence[Todo], is_switched: bool, is_changed: bool) -> Source:
        """With its TODOs, and with the release's name while that would no longer be guessed."""
        marked = {todo.line + 1 for todo in todos_in(source)}  # after the switch, they stay until removed
        final = with_todos(source, [each for each in todos if self._is_old or each.line not in marked])
        if is_switched:
            return without_mark(final)
        if self._request.is_guess and is_changed and final.imports_old_package:
            return with_mark(final, self._request.release)
        return final


def _placed(todos: list[Todo], source: Source) -> list[Todo]:
    if source.is_yaml:
        return todos
    return sorted(dict.fromkeys(moved_to(source, todo) for todo in todos), key=lambda todo: (todo.line, todo.code))
