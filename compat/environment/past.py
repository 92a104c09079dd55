"""The versions that a project's authors had: its requirements, resolved for the Python and the index of that time."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date

from packaging.version import Version

from compat.environment.needs import Library
from compat.environment.period import Period, python_of
from compat.environment.uv import Found, Unmet, Uv, all_that_fit

_UNBUILT = re.compile(r"Failed to (?:download and )?build `([\w.-]+)==([^`]+)`")
_TOO_YOUNG = re.compile(r"`([\w.-]+)` was filtered by `exclude-newer`")


@dataclass
class Past:
    day: date
    versions: dict[str, Version] = field(default_factory=dict)  # of indirect requirements too
    sources: set[str] = field(default_factory=set)  # those that came as source archives only
    unknown: dict[str, str] = field(default_factory=dict)  # why the index has nothing for each of these


def look_back(libraries: Sequence[Library], period: Period, left_out: Collection[str], uv: Uv) -> Past:
    earliest, refused = all_that_fit(
        libraries, lambda some: uv.resolve((each.name + _from_its_bound(each) for each in some), "lowest", "--no-deps")
    )
    known = [library for library in libraries if library.name in earliest]
    days = {each.name: earliest[each.name].first_day or period.day for each in known}
    # A project is no older than a version that it names.
    named = [each for each in known if earliest[each.name].version == _lower_bound(each)]
    proofs = [each for each in named if not each.asked and period.day < days[each.name] <= period.latest]
    past = Past(period.day)
    if last := max(proofs, key=lambda each: days[each.name], default=None):
        past.day = days[last.name]
        uv.progress(
            f"  The project asks for {last.name} {_lower_bound(last)}, which came out on {past.day}, "
            "so libraries are chosen as of that day"
        )
    past.unknown = {library.name: _why_unknown(library, error) for library, error in refused}
    late = [each for each in named if days[each.name] > past.day]
    late += _resolve_at(past.day, [each for each in known if each not in late], past, left_out, uv)
    if late := [each for each in late if days[each.name] > past.day]:
        _resolve_at(max(days[each.name] for each in late), late, past, left_out, uv)
    for each in known:
        if each.exact or past.versions.get(each.name, Version("0")) < _lower_bound(each):
            past.versions[each.name] = each.exact or _lower_bound(each)
        past.versions.setdefault(each.name, earliest[each.name].version)
    return past


def _resolve_at(day: date, libraries: list[Library], past: Past, left_out: Collection[str], uv: Uv) -> list[Library]:
    """Add to `past`. The result is the libraries that could not be had on that day."""
    unbuilt: dict[str, Version] = {}
    withdrawn: set[str] = set()  # indirect requirements whose files of that time the index has lost

    def attempt(some: list[Library]) -> dict[str, Found]:
        while True:
            try:
                return uv.resolve(
                    (each.requirement(each.specifier) for each in some),
                    "highest",
                    *("--python-version", python_of(day), "--python-platform", "x86_64-manylinux_2_28"),
                    day=day,
                    # The pip of that time let a project's own pins win over what its libraries asked for.
                    overrides=(each.requirement(each.specifier) for each in some if each.exact),
                    excludes=(*left_out, *unbuilt, *withdrawn),
                )
            except Unmet as error:
                failed = _UNBUILT.search(str(error))
                young = set(_TOO_YOUNG.findall(str(error))) - withdrawn - {each.name for each in some}
                if failed and failed[1] not in unbuilt:
                    unbuilt[failed[1]] = Version(failed[2])
                elif gone := {name for name in young if not _has_files_of(day, name, uv)}:
                    withdrawn.update(gone)
                else:
                    raise

    solution, refused = all_that_fit(libraries, attempt)
    past.sources |= {name for name, found in solution.items() if not found.has_wheel and name not in past.versions}
    past.sources |= unbuilt.keys() - past.versions.keys()
    past.versions = unbuilt | {name: found.version for name, found in solution.items()} | past.versions
    return [library for library, _ in refused]


def _has_files_of(day: date, name: str, uv: Uv) -> bool:
    try:
        uv.resolve([name], "highest", "--no-deps", day=day)
    except Unmet as error:
        return f"there are no versions of {name}" not in error.reason
    return True


def _lower_bound(library: Library) -> Version:
    bounds = (each.version for each in library.specifier if each.operator in ("==", "~=", ">=", ">"))
    return max((Version(bound.removesuffix(".*")) for bound in bounds), default=Version("0"))


def _from_its_bound(library: Library) -> str:
    return f">={bound}" if (bound := _lower_bound(library)) > Version("0") else ""


def _why_unknown(library: Library, error: Unmet) -> str:
    if "not found in the package registry" in error.reason or "there are no versions" in error.reason:
        return "the package index has no library of that name"
    if re.search(r"\bonly .* (is|are) available", error.reason):
        return f"the package index has no version from {_lower_bound(library)} on"
    return "no version of it has a wheel for this Python, or a source archive"
