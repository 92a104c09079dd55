"""Running the finders, and turning what they report into findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

import compat.tools.constructs  # noqa: F401
from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.analysis import Project, RawFinding, Source, scope_of
from compat.tools.analysis.ignores import Ignores
from compat.tools.analysis.yaml_files import Item
from compat.tools.check.findings import Finding
from compat.tools.progress import progress
from compat.tools.registry import FINDERS, RELEASE_FINDERS, remedy_for

_NO_SIGN_OF_AGE = (codes.NUMPY_NAME, codes.LIBRARY_NAME, codes.TORCHMETRICS, codes.UNCALLED_HOOK)


def find(sources: Sequence[Source], release: Release | None, *, is_guess: bool = False) -> list[Finding]:
    """The silent findings first, and then by place. Those that a comment ignores are left out.

    Some code is right for Lightning 2 too, but meant something else: `import pytorch_lightning`, or a checkpoint with
    no monitor. It is reported if another finding shows that the code is old, or if `release` says so and is no guess.
    """
    project = Project(sources, release, is_guess=is_guess)
    ignores = cache(Ignores)
    found = [(raw, _finding(raw)) for raw in _raw_findings(project)]
    found = [(raw, each) for raw, each in found if not ignores(_source(raw)).covers(each.code, each.cell, each.line)]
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
    switched = {source for source, names in project.imports.items() if any(x.startswith("lightning.") for x in names)}
    for each in progress(finders, "Checking", "rules"):
        yield from (raw for raw in each(project) if each in FINDERS or _source(raw) not in switched)


def _source(raw: RawFinding) -> Source:
    return raw.node.source if isinstance(raw.node, Item) else scope_of(raw.node).source


def _finding(raw: RawFinding) -> Finding:
    rule, node, subject, source = raw.rule, raw.node, raw.subject, _source(raw)
    line = node.line if isinstance(node, Item) else node.lineno
    text = source.lines[min(line, len(source.lines)) - 1]
    if isinstance(node, Item):
        column = node.column
    else:  # the parser counts the bytes of UTF-8
        column = node.col_offset if text.isascii() else len(text.encode()[: node.col_offset].decode(errors="ignore"))
    cell, line = source.locate(line)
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
