"""Text in, text out: the rules in their order, the switch to Lightning 2, and the TODOs."""

from __future__ import annotations

import ast
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from compat.diagnostics import codes as table
from compat.errors import UsageError
from compat.releases import Release
from compat.releases.libraries.torch import torch_behaviour
from compat.tools.check import Finding, find
from compat.tools.classes import OLD_PACKAGE
from compat.tools.index import Index
from compat.tools.migrate import rules, todos
from compat.tools.migrate.editing.editor import BadFile
from compat.tools.migrate.job import Doubt, Job
from compat.tools.migrate.project import Project, Trees, with_imported
from compat.tools.migrate.release_mark import with_mark, without_mark
from compat.tools.migrate.rules.deferred import deferred_codes
from compat.tools.progress import QUIET_SECONDS
from compat.tools.sources import Problem, Source, Unreadable, shown

_SWITCH = table.OLD_PACKAGE.code
# Where one of these is in doubt, what `check` finds under its code in that file is the same thing again.
_FOLLOWED_BY_NAMES = {rule.code for rule in (table.LOG_DICT, table.TRAIN_RESULT, table.EVAL_RESULT, table.HIDDENS)}


@dataclass
class Plan:
    changes: dict[Source, Source] = field(default_factory=dict)  # from each file as it is, to what it becomes
    left: list[Doubt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    is_switched: bool = False  # the result imports Lightning 2


@dataclass(frozen=True)
class _Stage:
    project: Project
    doubts: tuple[Doubt, ...] = ()
    notes: tuple[str, ...] = ()


def plan(
    sources: Sequence[Source],
    release: Release,
    codes: Collection[str],
    *,
    force_switch: bool = False,
    is_guess: bool = False,
) -> Plan:
    """What migrating `sources` would do. A file that turns out not to be rewritable is left as it is."""
    problems: list[Problem] = []
    while True:
        try:
            result = _plan(sources, {each.path for each in problems}, release, codes, force_switch, is_guess)
        except BadFile as bad:
            problems.append(Problem(bad.source.path, str(bad)))
        else:
            result.problems = problems
            return result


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
    given: Sequence[Source], bad: set[Path], release: Release, codes: Collection[str], force: bool, is_guess: bool
) -> Plan:
    codes = {*codes, table.UNCALLED_HOOK.code}  # any rewrite can wake such a hook, whichever was selected
    originals = {each.path: each for each in given if each.path not in bad}
    sources = with_imported(given, Index(given))
    is_old = any(map(imports_old_package, sources))
    marked_up = {path for path, each in originals.items() if not each.is_yaml}  # these take TODOs
    if is_old:
        sources = [_guarded(each, todos.without_todos, codes) if each.path in marked_up else each for each in sources]

    stage = _through(rules.GUARDING if is_old else (), _Stage(Project(sources, originals, release, Trees())), codes)
    is_held = bool(stage.doubts) and not force
    last = stage = stage if is_held else _through(rules.PREPARING, stage, codes)
    if is_old and _SWITCH in codes and not is_held:
        last = _through(rules.SWITCHING, replace(stage, project=stage.project.with_files({}, only_old=True)), codes)
    findings = [each for each in find(last.project.sources, release, index=last.project.index) if each.code in codes]
    uncalled = [each for each in findings if each.code == table.UNCALLED_HOOK.code]
    findings = [] if is_held else [each for each in findings if each not in uncalled]
    if last is stage:
        findings = [each for each in findings if each.code not in deferred_codes(release)]
    findings = [each for each in findings if each.subject != "torch.load"]  # only the file can tell, so that is a note
    if last.doubts or any(each.code != _SWITCH for each in findings):
        findings = [each for each in findings if each.code != _SWITCH]  # it is only waiting for those
    doubts = [*last.doubts, *_unexplained(findings, last)]
    is_switched = last is not stage and (force or not (doubts or bad))
    if is_switched:
        stage = last

    notes = [*stage.notes, *map(_uncalled_note, uncalled), *[_streams_note(release)] * is_switched]
    result = Plan(notes=[] if is_held else list(dict.fromkeys(notes)))
    result.is_switched = is_switched or not is_old
    is_changed = any(originals.get(each.path, each).data != each.data for each in stage.project.sources)
    by_path = defaultdict(list)
    for doubt in doubts:
        by_path[doubt.source.path].append(doubt)
    for source in stage.project.sources:
        here = by_path[source.path]
        if not source.is_yaml:
            here = _distinct([todos.moved_to(source, doubt) for doubt in here])
        if source.path not in marked_up:
            result.left += here
            if source.data != originals.get(source.path, source).data:
                result.changes[originals[source.path]] = source
            continue
        marked = {todo.line + 1 for todo in todos.todos_in(source)}  # after the switch, they stay until removed
        fresh = [each for each in here if is_old or each.line not in marked]
        final = _guarded(source, todos.with_todos, fresh)
        if is_switched:
            final = without_mark(final)
        elif is_guess and is_changed and imports_old_package(final):
            final = with_mark(final, release)
        result.left += [todo for todo in todos.todos_in(final) if todo.code in codes]
        if final.data != originals[source.path].data:
            result.changes[originals[source.path]] = final
    return result


def _uncalled_note(finding: Finding) -> str:
    return f"{shown(finding.path)}: {finding.message}. It stays as it is."


def _streams_note(release: Release) -> str:
    changed = "Dropout may now draw" if torch_behaviour(release).shuffle == "own" else "Shuffling and dropout now draw"
    return (
        f"{changed} other random numbers, which is not rewritten. "
        "`record` and `verify` compare two versions with the same ones."
    )


def _through(steps: Sequence[rules.Step], stage: _Stage, codes: Collection[str]) -> _Stage:
    due = time.monotonic() + QUIET_SECONDS
    for count, step in enumerate(steps, 1):
        if time.monotonic() >= due:
            print(f"Applying rule {count} of {len(steps)}", file=sys.stderr)
            due = time.monotonic() + QUIET_SECONDS
        job = Job(stage.project, codes)
        step(job)
        changed = job.edit.finish()
        project = stage.project.with_files(changed) if changed else stage.project
        stage = _Stage(project, (*stage.doubts, *job.doubts), (*stage.notes, *job.notes))
    return stage


def imports_old_package(source: Source) -> bool:
    if OLD_PACKAGE not in source.text:
        return False
    imports = [node for node in ast.walk(source.tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    names = [getattr(node, "module", None) or alias.name for node in imports for alias in node.names]
    return any(name.partition(".")[0] == OLD_PACKAGE for name in names)


def _unexplained(findings: Sequence[Finding], stage: _Stage) -> list[Doubt]:
    """What `check` still finds, but for the statements about which a rule has already said more."""
    sources = {source.path: source for source in stage.project.sources}
    moved = (todos.moved_to(sources[doubt.source.path], doubt) for doubt in stage.doubts)
    explained = {(doubt.source, doubt.line) for doubt in moved}
    explained_codes = {(doubt.source.path, doubt.code) for doubt in stage.doubts if doubt.code in _FOLLOWED_BY_NAMES}
    doubts = []
    for finding in findings:
        source = sources[finding.path]
        is_waiting = finding.code == table.EPOCH_END.code and (finding.path, table.LOG_DICT.code) in explained_codes
        if is_waiting or (finding.path, finding.code) in explained_codes:
            continue
        lines = range(1, len(source.lines) + 1) if source.is_notebook else [finding.line]
        line = next(each for each in lines if source.locate(each) == (finding.cell, finding.line))
        doubt = Doubt(finding.code, source, line, f"{finding.message.rstrip('.')}. Instead: {finding.remedy}")
        if source.is_yaml or (source, todos.moved_to(source, doubt).line) not in explained:
            doubts.append(doubt)
    return doubts


def _distinct(doubts: Sequence[Doubt]) -> list[Doubt]:
    return sorted(dict.fromkeys(doubts), key=lambda doubt: (doubt.line, doubt.code))


def _guarded(source: Source, change: Callable[[Source, Any], Source], argument: object) -> Source:
    try:
        return change(source, argument)
    except Unreadable as error:
        raise BadFile(source, error) from None
