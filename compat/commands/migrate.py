"""`lightning-compat migrate`."""

from __future__ import annotations

import argparse
import difflib
import os
import stat
import sys
from pathlib import Path

from compat.detection.project import Project
from compat.detection.reading import Reader
from compat.detection.search import project_pins
from compat.diagnostics.codes import OLD_PACKAGE, UNCALLED_HOOK
from compat.errors import UsageError
from compat.io.files import replacing
from compat.io.paths import shown
from compat.releases import Span
from compat.releases.versions import WHEN_NONE_IS_INSTALLED
from compat.tools.analysis import Source
from compat.tools.analysis.sources import LINE_END, Problem
from compat.tools.check import find
from compat.tools.discovery import discover
from compat.tools.editing.job import Todo
from compat.tools.editing.parts import texts_of
from compat.tools.migrate import Plan, plan, require_order
from compat.tools.migrate.release_mark import marked_version
from compat.tools.output import counted, print_result
from compat.tools.settings import codes_named, common_folder, load_settings, release_for

_DONE, _WORK_LEFT, _FAILED = 0, 1, 2
_CHANGED_MEANINGS = "LC6"
_NEW_REQUIREMENT = "`lightning>=2.6`"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: this folder)")
    parser.add_argument("--release", metavar="X", help="the release whose numbers are kept (default: as for run)")
    parser.add_argument("--select", metavar="CODES", help="rewrite only these, such as LC101,LC207")
    parser.add_argument("--write", action="store_true", help="change the files, instead of printing a diff")
    parser.add_argument(
        "--idiomatic", action="store_true", help="leave out code that only keeps an old quirk, and list what differs"
    )
    parser.add_argument("--force-switch", action="store_true", help="switch to Lightning 2 even if TODOs are left")


def main(options: argparse.Namespace) -> int:
    paths = options.paths or [Path()]
    settings = load_settings(paths)
    codes = settings.codes(options.select)
    sources, problems, passed_over = discover(paths, settings)
    for line in passed_over:
        _say(f"note: {line}")
    found = release_for(paths, options.release)
    is_guess = found.is_guess or found.release is None
    release = found.release or WHEN_NONE_IS_INSTALLED
    if found.release is None and "pins" in found.source and any(each.imports_old_package for each in sources):
        raise UsageError(
            f"migrate knows the code of Lightning {Span()}, and this project asks for another release. "
            "If it was written for one of those, name it with --release"
        )
    if options.select is not None:
        require_order(sources, release, codes)
        if OLD_PACKAGE.code in codes:  # the switch also keeps old defaults, which no finding points to
            codes |= settings.codes(None)
    if OLD_PACKAGE.code in codes:  # nothing finds these after the switch, so only `ignore` may leave them out
        codes |= set(codes_named(_CHANGED_MEANINGS)) - settings.ignore
    if is_guess and not (problems or marked_version(sources) or _has_old_code(sources)):
        _say("Nothing here is written for an old Lightning. If it is, name the release with --release.")
        return _DONE

    result = plan(
        sources, release, codes, force_switch=options.force_switch, is_guess=is_guess, is_idiomatic=options.idiomatic
    )
    problems += result.problems
    if result.changes:
        _say(f"Keeping the numbers of Lightning {release.version} ({found.source}).")
    if options.write:
        problems += _write_all(result)
    else:
        for old, new in result.changes.items():
            _print_diff(old, new)
        for new in result.created:
            lines = difflib.unified_diff([], new.text.splitlines(), "/dev/null", f"b/{shown(new.path)}", lineterm="")
            print_result("\n".join(lines))
    _report(result, problems, options)
    if result.is_switched and result.changes and options.write:
        for place in _old_requirements(paths):
            _say(f"note: {place} still asks for the old package. Change that line to {_NEW_REQUIREMENT}.")
    if is_guess and result.changes and not result.is_switched:
        _say(f"Half-migrated code no longer shows its release. Run it with --release {release.version}, or pin that.")
    if problems:
        return _FAILED
    return _WORK_LEFT if result.left or not result.is_switched or (result.changes and not options.write) else _DONE


def _has_old_code(sources: list[Source]) -> bool:
    return any(finding.code != UNCALLED_HOOK.code for finding in find(sources, None))


def _old_requirements(paths: list[Path]) -> list[str]:
    reader, start = Reader(), paths[0] if len(paths) == 1 else common_folder(paths)
    pins = project_pins(Project(start.resolve(), reader), reader)
    return list(dict.fromkeys(pin.place for pin in pins if not pin.is_hint))


def _write_all(result: Plan) -> list[Problem]:
    """The files depend on each other, so none is written if one is known not to be writable."""
    problems = [Problem(old.path, obstacle) for old in result.changes if (obstacle := _obstacle(old))]
    if problems:
        result.changes.clear()
        result.created.clear()
    for new in result.created:  # first, since the others import them
        try:
            with replacing(new.path) as file:
                file.write(new.data)
        except OSError as error:
            result.changes.clear()
            return [Problem(new.path, f"it cannot be written, so nothing was changed: {error.strerror}")]
    for old, new in list(result.changes.items()):
        try:
            with replacing(old.path) as file:
                file.write(new.data)
        except OSError as error:
            problems.append(Problem(old.path, f"it cannot be written: {error.strerror}"))
            del result.changes[old]
    return problems


def _obstacle(source: Source) -> str | None:
    path = source.path.resolve()
    try:
        if path.read_bytes() != source.data:
            return "it changed while it was being migrated. Migrate again"
        is_writable = (
            path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
        )
    except OSError as error:
        return f"it cannot be read: {error.strerror}"
    return None if is_writable else "it or its folder is read-only, so nothing was changed"


def _print_diff(old: Source, new: Source) -> None:
    before = texts_of(old)
    for part, text in texts_of(new).items():
        name = shown(old.path) + ("" if part is None else f":cell {part}")
        lines = [LINE_END.split(each.removesuffix("\n").removesuffix("\r")) for each in (before[part], text)]
        if diff := list(difflib.unified_diff(lines[0], lines[1], f"a/{name}", f"b/{name}", lineterm="")):
            print_result("\n".join(diff))


def _report(result: Plan, problems: list[Problem], options: argparse.Namespace) -> None:
    for note in result.remarks:
        _say(f"{_place(note)}: {note.code}: {note.message}")
    for todo in result.left:
        _say(f"{_place(todo)}: {todo.code} {todo.message}")
    for problem in problems:
        _say(f"error: {shown(problem.path)}: {problem.message}")

    changed = len(result.changes) + len(result.created)
    verb = "changed" if options.write else "would change"
    _say(f"{counted(changed, 'file')} {verb}, {counted(len(result.left), 'TODO')} left.")
    if result.changes and not options.write:
        _say("Add --write to change them.")
    elif not result.is_switched and (result.left or problems):
        _say(
            "The code still imports pytorch_lightning, and runs with `lightning-compat run`. Settle each TODO and "
            "migrate again, or switch now with --force-switch."
        )
    elif not result.is_switched:
        _say("The code still runs with `lightning-compat run`. Migrate without --select to switch to Lightning 2.")
    elif result.changes and not result.left and not problems:
        _say(f"The code now needs {_NEW_REQUIREMENT} in place of pytorch-lightning and lightning-compat.")


def _place(todo: Todo) -> str:
    cell, line = todo.source.locate(todo.line)
    return f"{shown(todo.source.path)}{'' if cell is None else f':cell {cell}'}:{line}"


def _say(text: str) -> None:
    print(text, file=sys.stderr)
