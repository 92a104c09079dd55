"""Running the detectors, and turning what they see into findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.check import guide
from compat.tools.check.detectors import FOR_CODE, FOR_YAML
from compat.tools.check.findings import Finding, Sighting
from compat.tools.check.ignores import Ignores
from compat.tools.check.project import Project
from compat.tools.index import Index
from compat.tools.progress import progress
from compat.tools.sources import Source
from compat.tools.yaml_files import Item

_NO_SIGN_OF_AGE = (codes.NUMPY_NAME, codes.LIBRARY_NAME, codes.TORCHMETRICS, codes.UNCALLED_HOOK)


def find(
    sources: Sequence[Source], release: Release | None, *, is_guess: bool = False, index: Index | None = None
) -> list[Finding]:
    """The silent findings first, and then by place. Those that a comment ignores are left out.

    Some code is right for Lightning 2 too, but meant something else: `import pytorch_lightning`, or a checkpoint with
    no monitor. It is reported if another finding shows that the code is old, or if `release` says so and is no guess.
    """
    project = Project(sources, release, index or Index(sources), is_guess=is_guess)
    found = [each for source in progress(sources, "Checking") for each in _findings(source, project)]
    is_old = (release is not None and not is_guess and not project.has_switched) or any(
        not sighting.only_if_old and sighting.rule not in _NO_SIGN_OF_AGE for sighting, _ in found
    )
    kept = {finding for sighting, finding in found if is_old or not sighting.only_if_old}
    return sorted(kept, key=_order)


def _order(finding: Finding) -> tuple[object, ...]:
    place = (finding.path.parts, finding.cell or 0, finding.line, finding.column)
    return not finding.silent, *place, finding.code, finding.message


def _findings(source: Source, project: Project) -> Iterator[tuple[Sighting, Finding]]:
    sightings = [each for detect in (FOR_YAML if source.is_yaml else FOR_CODE) for each in detect(source, project)]
    if sightings:
        ignores = Ignores(source)
        for sighting in sightings:
            finding = _finding(sighting, source)
            if not ignores.covers(finding.code, finding.cell, finding.line):
                yield sighting, finding


def _finding(sighting: Sighting, source: Source) -> Finding:
    rule, node, subject = sighting.rule, sighting.node, sighting.subject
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
        message=sighting.message or rule.finding.format(subject),
        remedy=sighting.remedy or _remedy(sighting),
        silent=rule.silent if sighting.silent is None else sighting.silent,
        fixable=rule.fixable and sighting.fixable,
        source_line=text,
    )


def _remedy(sighting: Sighting) -> str:
    rule, subject = sighting.rule, sighting.subject
    listed = guide.remedies(rule.code)
    if rule is codes.TRAINER_ATTRIBUTE and subject not in listed:  # it may be an argument that the Trainer kept
        as_argument = guide.remedies(codes.TRAINER_ARGUMENT.code).get(subject)
        return f"your own record of that setting, which is now {as_argument}" if as_argument else rule.replacement
    if rule is codes.HOOK_SIGNATURE and subject in listed:
        return "no parameters of its own" if listed[subject] == "none" else f"the parameters {listed[subject]}"
    return listed.get(subject, rule.replacement)
