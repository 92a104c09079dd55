"""Findings as text, as JSON, and as GitHub's annotations."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from compat.io.paths import shown
from compat.tools.analysis.sources import Problem
from compat.tools.check.engine import Finding
from compat.tools.output import counted
from compat.tools.settings import FoundRelease

_WIDEST_SOURCE = 160


class Report(NamedTuple):
    release: FoundRelease
    findings: Sequence[Finding]
    problems: Sequence[Problem]
    files: int
    accepted: int  # how many findings the baseline hides
    migrate_command: str


def as_text(report: Report) -> Iterator[str]:
    name = cache(shown)
    for each in report.findings:
        cell = f"cell {each.cell}:" if each.cell else ""
        marks = " [silent]" * each.silent
        yield f"{name(each.path)}:{cell}{each.line}:{each.column}: {each.code}{marks} {each.message}"
        yield f"    {_excerpt(each)}"
        yield f"    Instead: {each.remedy}\n"
    yield from _summary(report)


def as_json(report: Report) -> Iterator[str]:
    name, release = cache(shown), report.release.release
    findings = [
        {
            "code": each.code,
            "path": name(each.path),
            **({"cell": each.cell} if each.cell else {}),
            "line": each.line,
            "column": each.column,
            "message": _with_remedy(each),
            "silent": each.silent,
            "fixable": each.fixable,
        }
        for each in report.findings
    ]
    errors = [{"path": name(each.path), "message": each.message} for each in report.problems]
    yield json.dumps({"release": release and release.version, "findings": findings, "errors": errors}, indent=2)


def as_github(report: Report) -> Iterator[str]:
    name = cache(lambda path: _escaped(shown(path)).replace(":", "%3A").replace(",", "%2C"))
    for each in report.findings:
        # A cell's line numbers are not those of the .ipynb file, so they go in the message.
        place, start = ("", f"Cell {each.cell}, line {each.line}: ")
        if each.cell is None:
            place, start = f",line={each.line},col={each.column}", ""
        yield f"::error file={name(each.path)}{place},title={each.code}::{_escaped(start + _with_remedy(each))}"
    for problem in report.problems:
        yield f"::error file={name(problem.path)},title=Not checked::{_escaped(problem.message)}"


FORMATS = {"text": as_text, "json": as_json, "github": as_github}


def _summary(report: Report) -> Iterator[str]:
    findings, release = report.findings, report.release.release
    line = f"{counted(len(findings), 'finding') if findings else 'No findings'} in {counted(report.files, 'file')}"
    line += f", not counting {report.accepted} that the baseline accepts" * bool(report.accepted)
    yield (
        f"{line}. The code was read as Lightning {release.version} ({report.release.source})."
        if release and findings
        else f"{line}."
    )
    if silent := sum(each.silent for each in findings):
        yield f"{silent} marked [silent]: Lightning 2 would raise no error there, but would behave differently."
    if fixable := sum(each.fixable for each in findings):
        yield f"{fixable} may be fixed automatically. To preview the changes: {report.migrate_command}"
    if findings:
        yield f"For an explanation and an example: lightning-compat explain {findings[0].code}"
    if unread := len({problem.path for problem in report.problems}):
        yield f"{counted(unread, 'file')} could not be checked in full."


def _excerpt(finding: Finding) -> str:
    line = finding.source_line
    start = max(0, finding.column - _WIDEST_SOURCE // 2) if len(line) > _WIDEST_SOURCE else 0
    text = (
        "..." * bool(start)
        + line[start : start + _WIDEST_SOURCE].strip()
        + "..." * (len(line) > start + _WIDEST_SOURCE)
    )
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)


def _with_remedy(finding: Finding) -> str:
    return f"{finding.message}. Instead: {finding.remedy}."


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
