"""`lightning-compat migrate`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from compat.commands.migrate import proof_options, report
from compat.commands.migrate.report import NEW_REQUIREMENT, say
from compat.commands.migrate.writing import diffs_of, obstacles_to, write_all
from compat.detection.project import Project
from compat.detection.reading import Reader
from compat.detection.search import project_pins
from compat.diagnostics.codes import OLD_PACKAGE, UNCALLED_HOOK
from compat.errors import UsageError
from compat.io.paths import shown
from compat.releases import Release, Span
from compat.releases.versions import WHEN_NONE_IS_INSTALLED
from compat.tools.analysis import Source
from compat.tools.analysis.runs import Run
from compat.tools.analysis.sources import Problem, without_collecting
from compat.tools.check import find
from compat.tools.discovery import discover
from compat.tools.migrate import Plan, plan, require_order
from compat.tools.migrate.release_mark import marked_version
from compat.tools.migrate.unreadable import why_passed_over
from compat.tools.output import print_result
from compat.tools.settings import Settings, codes_named, common_folder, load_settings, release_for

_DONE, _WORK_LEFT, _FAILED = 0, 1, 2
_CHANGED_MEANINGS = "LC6"

own_arguments = proof_options.without_program


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] [PATH ...] [--prove -- (SCRIPT | -m MODULE) [ARGS ...]]"
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: this folder)")
    parser.add_argument("--release", metavar="X", help="the release whose numbers are kept (default: as for run)")
    parser.add_argument("--select", metavar="CODES", help="rewrite only these, such as LC101,LC207")
    parser.add_argument("--write", action="store_true", help="change the files, instead of printing a diff")
    parser.add_argument(
        "--idiomatic", action="store_true", help="leave out code that only keeps an old quirk, and list what differs"
    )
    parser.add_argument("--force-switch", action="store_true", help="switch to Lightning 2 even if TODOs are left")
    proof_options.add_arguments(parser)


def main(options: argparse.Namespace) -> int:
    program = proof_options.program_of(options)
    paths = options.paths or [Path()]
    settings = load_settings(paths)
    codes = settings.codes(options.select)
    sources, problems = _read(paths, settings)
    found = release_for(paths, options.release)
    is_guess = found.is_guess or found.release is None
    release = found.release or WHEN_NONE_IS_INSTALLED
    if found.release is None and "pins" in found.source and any(each.imports_old_package for each in sources):
        raise UsageError(
            f"migrate knows the code of Lightning {Span()}, and this project asks for another release. "
            "If it was written for one of those, name it with --release"
        )
    codes = _completed(codes, settings, sources, release, is_selection=options.select is not None)
    if is_guess and not (problems or marked_version(sources) or _has_old_code(sources)):
        say("No code for an old Lightning was found here. If there is some, name its release, as in --release 1.4.9.")
        return _DONE if program is None else _FAILED

    def planned(run: Run | None = None) -> Plan:
        choices = {"force_switch": options.force_switch, "is_guess": is_guess, "is_idiomatic": options.idiomatic}
        with without_collecting():
            return plan(sources, release, codes, run=run, **choices)

    result = planned()
    if result.changes:
        say(f"Keeping the numbers of Lightning {release.version} ({found.source}).")
    closing: list[str] = []
    if program is not None:
        from compat.commands.migrate.proof import NotProved, prove  # a plain migration need not pay for these imports

        _require_something_to_prove([*problems, *result.problems, *obstacles_to(result) * options.write], sources)
        try:
            result, closing = prove(program, options, release, common_folder(paths), sources, planned)
        except NotProved as failure:
            return failure.status

    problems += result.problems
    if options.write:
        problems += write_all(result)
    else:
        for diff in diffs_of(result):
            print_result(diff)
    report.tell_remarks(result.remarks)
    report.tell_todos(result.left)
    for line in closing:
        say(line)
    report.tell_problems(problems)
    report.tell_outcome(result, bool(problems), is_written=options.write, is_proved=program is not None)
    if result.is_switched and result.changes and options.write:
        for place in _old_requirements(paths):
            say(f"note: {place} still asks for the old package. Change that line to {NEW_REQUIREMENT}.")
    if is_guess and result.changes and not result.is_switched:
        say(
            f"Lightning {release.version} was a guess. To make it certain for later runs of the half-migrated code, "
            f'set release = "{release.version}" under [tool.compat] in pyproject.toml.'
        )
    if problems:
        return _FAILED
    is_unwritten = result.changes and not options.write and program is None
    return _WORK_LEFT if result.left or not result.is_switched or is_unwritten else _DONE


def _read(paths: Sequence[Path], settings: Settings) -> tuple[list[Source], list[Problem]]:
    with without_collecting():
        sources, unread, passed_over = discover(paths, settings)
    for line in passed_over:
        say(f"note: {line}")
    problems = []
    for each in unread:
        if reason := why_passed_over(each, sources, paths):
            say(f"note: {shown(each.path)} was skipped, because {reason}: {each.message}")
        else:
            problems.append(each)
    return sources, problems


def _completed(
    codes: frozenset[str], settings: Settings, sources: Sequence[Source], release: Release, *, is_selection: bool
) -> frozenset[str]:
    """With the codes that the switch needs, if it is among them."""
    if is_selection:
        require_order(sources, release, codes)
        if OLD_PACKAGE.code in codes:  # the switch also keeps old defaults, which no finding points to
            codes |= settings.codes(None)
    if OLD_PACKAGE.code in codes:  # nothing finds these after the switch, so only `ignore` may leave them out
        codes |= set(codes_named(_CHANGED_MEANINGS)) - settings.ignore
    return codes


def _require_something_to_prove(problems: Sequence[Problem], sources: Sequence[Source]) -> None:
    """Ahead of the runs, which may be long."""
    if problems:
        report.tell_problems(problems)
        raise UsageError(
            "nothing was proved or changed. Fix the files named above, or list them in `exclude` under [tool.compat] "
            "in pyproject.toml."
        )
    if not any(each.imports_old_package for each in sources):
        raise UsageError(
            "nothing here imports pytorch_lightning, so there is no migration to prove. "
            "`lightning-compat record` and `verify` compare any two runs."
        )


def _has_old_code(sources: list[Source]) -> bool:
    return any(finding.code != UNCALLED_HOOK.code for finding in find(sources, None))


def _old_requirements(paths: list[Path]) -> list[str]:
    reader, start = Reader(), paths[0] if len(paths) == 1 else common_folder(paths)
    pins = project_pins(Project(start.resolve(), reader), reader)
    return list(dict.fromkeys(pin.place for pin in pins if not pin.is_hint))
