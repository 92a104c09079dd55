"""Running the finders, and turning what they report into findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import compat.tools.constructs  # noqa: F401
from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.analysis import Project, RawFinding, Source
from compat.tools.analysis.ignores import Ignores
from compat.tools.analysis.yaml_files import Item
from compat.tools.progress import progress
from compat.tools.registry import FINDERS, RELEASE_FINDERS, remedy_for

_NO_SIGN_OF_AGE = (codes.NUMPY_NAME, codes.LIBRARY_NAME, codes.TORCHMETRICS, codes.UNCALLED_HOOK)


class Finding(NamedTuple):
    """`line` and `column` count from 1, and `column` counts characters. In a notebook, `line` is within `cell`."""

    code: str
    path: Path
    cell: int | None
    line: int
    column: int
    subject: str  # the hook, key, argument or name
    message: str
    remedy: str
    silent: bool
    fixable: bool
    source_line: str


def find(sources: Sequence[Source], release: Release | None, *, is_guess: bool = False) -> list[Finding]:
    """The silent findings first, and then by place. Those that a comment ignores are left out.

    Some code is right for Lightning 2 too, but meant something else: `import pytorch_lightning`, or a checkpoint with
    no monitor. It is reported if another finding shows that the code is old, or if `release` is old and not a guess.
    """
    project = Project(sources, release, is_guess=is_guess)
    ignores = cache(Ignores)
    found = []
    for raw in _raw_findings(project):
        finding = _finding(raw, source := project.source_of(raw.node))
        if not ignores(source).covers(finding.code, finding.cell, finding.line):
            found.append((raw, finding))
    is_old = (release is not None and not is_guess and not project.has_switched) or any(
        not raw.only_if_old and raw.rule not in _NO_SIGN_OF_AGE for raw, _ in found
    )
    kept = {finding for raw, finding in found if is_old or not raw.only_if_old}
    return sorted(kept, key=_order)


def _order(finding: Finding) -> tuple[object, ...]:
    place = (finding.path.parts, finding.cell or 0, finding.line, finding.column)
    return not finding.silent, *place, finding.code, finding.message


def _raw_findings(project: Project) -> Iterator[RawFinding]:
    finders = [*FINDERS, *(RELEASE_FINDERS if project.likely_release and not project.has_switched else ())]
    switched = {each for each in project.sources if any(name.startswith("lightning.") for name in each.imports)}
    for each in progress(finders, "Checking", "rules"):
        yield from (raw for raw in each(project) if each in FINDERS or project.source_of(raw.node) not in switched)


def _finding(raw: RawFinding, source: Source) -> Finding:
    rule, node, subject = raw.rule, raw.node, raw.subject
    text = source.lines[min(node.lineno, len(source.lines)) - 1]
    if isinstance(node, Item):
        column = node.column
    else:  # the parser counts the bytes of UTF-8
        column = node.col_offset if text.isascii() else len(text.encode()[: node.col_offset].decode(errors="ignore"))
    cell, line = source.locate(node.lineno)
    return Finding(
        code=rule.code,
        path=source.path,
        cell=cell,
        line=line,
        column=column + 1,
        subject=subject,
        message=raw.message or rule.finding.format(subject),
        remedy=raw.remedy or remedy_for(rule, subject) or rule.replacement,
        silent=rule.silent if raw.silent is None else raw.silent,
        fixable=rule.fixable and raw.fixable,
        source_line=text,
    )
