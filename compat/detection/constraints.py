"""The versions that a piece of text asks for, in the spellings of pip, conda, Poetry and people."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from compat.releases.versions import PUBLISHED

_REACH = 500  # how far after the package's name its version may stand

_NAME = r"pytorch[-_. ]?lightning"
_NUMBER = r"\d{1,4}(?:\.\d{1,4}){0,3}(?!\d)"
_SUFFIX = r"(?:[-._]?(?:rc|a|b|post)\.?\d{1,4}(?![\da-z])|[-._]?dev\d{0,8}(?![\da-z]))"
_VERSION = rf"{_NUMBER}(?:\.[*x](?![a-z])|{_SUFFIX})?"
_OPERATOR = r"===|==|~=|!=|>=|=>|<=|[=<>^~]"
_CLAUSE = re.compile(rf"({_OPERATOR})?\s*v?({_VERSION})")
_CLAUSES = rf"(?:{_OPERATOR})\s*v?{_VERSION}(?:[\s,]*(?:!=|[<>]=?)\s*v?{_VERSION})*"

NAME = re.compile(_NAME, re.IGNORECASE)
# The brackets of conda's `name[build=py_0, version='>=1.5']`. Inside quotes the version may hold commas.
_IN_BRACKETS = re.compile(r"""\[[^\[\]]{0,200}?\bversion\s*=\s*(?:\\?["']+([^"'\\\]]*)|([^\s,\]]*))[^\[\]]{0,200}\]""")
_WHOLE_NAME = re.compile(rf"(?<![\w-]){_NAME}(?![a-z]|[-_][a-z])")
_SPECIFIER = re.compile(rf"(?:\s*\[[\w\s,-]*\])?[\s(]*({_CLAUSES})")
_BARE_NUMBER = re.compile(rf"(?:\s+|:)v?(?=\d+\.\d)({_VERSION})")  # `pip list`, a conda recipe, an image's tag
_FILE = re.compile(rf"-v?(?=\d+\.\d)({_VERSION})\S*\.(?:whl|tar|zip|conda)")
_REVISION = re.compile(r"(?:\.git)?/?(?:@|/archive/|/tarball/|/zipball/)([\w./-]+)")
_NAMED_URL = re.compile(r"(?:\[[\w\s,-]*\])?\s*@\s*[\w+]+://[^/\s]*/\S*?(?:@|/archive/)([\w./-]+)")
_EGG = re.compile(rf"@([\w./-]+)#egg={_NAME}(?![a-z]|[-_][a-z])")
_TAG = re.compile(rf"(?:^|[-_/])v?(?=\d+\.\d)({_VERSION})")
_LOOKALIKES = str.maketrans(
    {"\u2265": ">=", "\u2264": "<=", "\u200b": "", "\u00ad": ""} | dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "-")
)
_SERVED = frozenset(map(Version, PUBLISHED))
_FIRST_UNSERVED = "2.0.0"
_CANDIDATES_ONLY = ("0.9.1",)  # no installer picks these for a range


@dataclass(frozen=True)
class Constraint:
    """`version` is the one meant. It is None for a commit or a branch, and where no served release is singled out."""

    written: str
    version: str | None
    allowed: SpecifierSet | None = None  # None unless it is a range

    @property
    def means_newest(self) -> bool:
        """Whether it is a range that stands for the newest release in it, and not for its lower bound."""
        return self.allowed is not None and [self.version] == installable(self.allowed)[-1:]

    def allows(self, version: str | None) -> bool:
        try:
            if self.allowed is not None:
                return self.allowed.contains(Version(version or ""), prereleases=True)
            return self.version is None or Version(self.version) == Version(version or "")
        except InvalidVersion:
            return False


def plain(text: str) -> str:
    """Without the typography that comes with pasting from a web page or a paper."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)


def without_brackets(text: str) -> str:
    """`name[version='>=1.5']`, as `conda env export --from-history` writes it, becomes `name>=1.5`."""

    def specifier(found: re.Match[str]) -> str:
        written = (found[1] or found[2] or "").strip()
        return f"=={written}" if written[:1].isdigit() else written

    return _IN_BRACKETS.sub(specifier, text) if "version" in text else text


def is_lightning(package: object) -> bool:
    return isinstance(package, str) and NAME.fullmatch(package) is not None


def in_requirement(line: str, *, bare_numbers: bool = True) -> Constraint | None:
    """What a requirement line, or a command that installs things, asks of Lightning."""
    line = without_brackets(plain(line).lower())
    for rest in after_name(line):
        if found := _SPECIFIER.match(rest) or _FILE.match(rest) or (bare_numbers and _BARE_NUMBER.match(rest)):
            return from_specifier(found[1])
        if found := _NAMED_URL.match(rest) or _REVISION.match(rest):
            return from_revision(found[1])
    return from_revision(found[1]) if (found := _EGG.search(line)) else None


def after_name(line: str) -> Iterator[str]:
    """What follows each mention of the package, in a line in lower case."""
    return (line[found.end() : found.end() + _REACH] for found in _WHOLE_NAME.finditer(line))


def from_revision(revision: str) -> Constraint | None:
    """A git tag or branch, such as `0.9.0` or a fork's `v0.8.5_fixes`."""
    tag = _TAG.search(revision.lower())
    return from_specifier(tag[1]) if tag else Constraint(revision.removesuffix(".zip"), None)


def from_specifier(text: str) -> Constraint | None:
    """A lower bound means that very release: code breaks on later ones more often than not."""
    allowed = standard_specifier(text)
    if not allowed:
        return None
    for clause in allowed:
        if clause.operator == "==" and "*" not in clause.version:
            return Constraint(text, str(Version(clause.version)))
    meant = _meant(allowed)
    if text.lstrip().startswith("~") and (series := _whole_series(allowed, meant)):
        return Constraint(text, _meant(series) or meant, allowed)
    return Constraint(text, meant, allowed)


def _whole_series(allowed: SpecifierSet, floor: str | None) -> SpecifierSet | None:
    """`~=1.7.0` names a series, of which pip gave the newest. Tools write `~=1.7.3` for the one that is installed."""
    found = re.fullmatch(r"(\d+)\.(\d+)(?:\.0)?", floor or "")
    if found is None or f"{found[1]}.{int(found[2]) + 1}" in allowed:
        return None
    return SpecifierSet(",".join([f"=={found[1]}.{found[2]}.*", *(str(c) for c in allowed if c.operator[0] in "<!")]))


def standard_specifier(text: str) -> SpecifierSet:
    """`text` in pip's spelling. It is empty where `text` names no version."""
    clauses = _CLAUSE.findall(text.lower().partition("|")[0])
    try:
        return SpecifierSet(",".join(_standard(operator, version) for operator, version in clauses))
    except (InvalidSpecifier, InvalidVersion):
        return SpecifierSet()


def installable(allowed: SpecifierSet) -> list[str]:
    return [version for version in PUBLISHED if version in allowed and version not in _CANDIDATES_ONLY]


def _meant(allowed: SpecifierSet) -> str | None:
    """The version that a range stands for. With no supported release in it, an unsupported version or the range."""
    held = installable(allowed)
    floors = [Version(clause.version) for clause in allowed if clause.operator in (">=", "~=", ">")]
    if floors:
        floor = max(floors)
        falls_in_gap = held and floor > Version(PUBLISHED[0]) and Version(floor.base_version) not in _SERVED
        if allowed.contains(floor, prereleases=True) and not falls_in_gap:
            return str(floor)
        return held[0] if held else str(allowed)
    if not held:
        return str(allowed).removeprefix("==").removesuffix(".*")
    return None if _FIRST_UNSERVED in allowed else held[-1]


def _standard(operator: str, version: str) -> str:
    version = version.replace(".x", ".*")
    if operator in ("^", "~"):
        version = version.removesuffix(".*")
        major, minor, *_ = (*Version(version).release, 0)
        ceiling = f"{major + 1}" if operator == "^" and major else f"{major}.{minor + 1}"
        return f">={version},<{ceiling}"
    if operator == "=" and re.fullmatch(r"\d+\.\d+", version):  # conda's spelling of a series
        return f"=={version}.*"
    if operator in ("", "=", "==", "===", "!="):
        return f"{'!=' if operator == '!=' else '=='}{version}"
    return f"{'>=' if operator == '=>' else operator}{version.removesuffix('.*')}"
