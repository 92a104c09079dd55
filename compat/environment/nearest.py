"""For each library, the earliest version that works here and is no older than the one that the authors had."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import compress

from packaging.version import Version

from compat.environment.catalogue import is_built_for_torch
from compat.environment.needs import Library
from compat.environment.period import WHEELS_FOR_THIS_PYTHON
from compat.environment.uv import Found, Unmet, Uv, all_that_fit

_BUILDS_AT_ONCE = 4
_WHEELS_ONLY = ("--only-binary", ":all:")
_LACKS_WHEELS = re.compile(r"Wheels are required for `([\w.-]+)`")


@dataclass
class Solution:
    found: dict[str, Found]
    sources: set[str]  # those that are built from source
    unmet: dict[str, str] = field(default_factory=dict)  # why each of these cannot be had


class Resolver:
    """`floors` are the versions to start from. `ours` are the requirements of torch, Lightning and this package."""

    def __init__(self, floors: dict[str, Version], ours: Sequence[str], left_out: Collection[str], uv: Uv) -> None:
        self.floors = floors
        self._ours, self._left_out, self._uv = ours, left_out, uv
        self._sources: set[str] = set()

    def allow_sources(self, names: Collection[str]) -> None:
        """Keep a source archive if it is pure Python, or if there is no wheel to move on to."""

        def is_kept(name: str) -> bool:
            return self._builds(name, may_compile=False) or (
                not self.has_wheel(f"{name}>={self.floors[name]}") and self._builds(name, may_compile=True)
            )

        pool = ThreadPoolExecutor(_BUILDS_AT_ONCE)
        try:
            self._sources |= set(compress(names, pool.map(is_kept, names)))
        finally:
            pool.shutdown(cancel_futures=True)

    def solve(self, libraries: Sequence[Library], day: date) -> Solution:
        wanted = [each.requirement(self._from_its_floor(each)) for each in libraries]
        by_requirement = dict(zip(wanted, libraries, strict=True))
        day = max(day, WHEELS_FOR_THIS_PYTHON)
        found, refused = all_that_fit(wanted, lambda some: self._lowest_with_new_sources(some, day))
        found = found or self._lowest([])
        for requirement, _ in refused:
            wanted.remove(requirement)
        direct = {by_requirement[requirement].name for requirement in wanted}
        while found.keys() - self.floors.keys():
            self.floors |= self._floors_of_newcomers(day, wanted, direct, found)
            found = self._lowest(wanted)
        unmet = {by_requirement[requirement].name: self._why(requirement, error) for requirement, error in refused}
        return Solution(found, self._sources & found.keys(), unmet)

    def has_wheel(self, requirement: str) -> bool:
        return self.first_wheel(requirement) is not None

    def first_wheel(self, requirement: str) -> Found | None:
        try:
            return next(iter(self._uv.resolve([requirement], "lowest", "--no-deps", *_WHEELS_ONLY).values()), None)
        except Unmet:
            return None

    def is_pure_at_its_floor(self, name: str) -> bool:
        """Whether that version can be had, and has no compiled part."""
        if name in self._sources:
            return self._builds(name, may_compile=False) and not any(
                file.suffix in (".so", ".pyd") for file in self._uv.unpacked(name, self.floors[name]).rglob("*")
            )
        found = self.first_wheel(f"{name}=={self.floors[name]}")
        return found is not None and found.has_pure_wheel

    def move_to(self, name: str, version: Version) -> None:
        """Start from that version, be it a wheel or a source archive."""
        self.floors[name] = version
        self._sources.discard(name)
        if not self.has_wheel(f"{name}=={version}"):
            self.allow_sources([name])

    def version_on(self, day: date, name: str) -> Version | None:
        try:
            return self._uv.resolve([name], "highest", "--no-deps", *_WHEELS_ONLY, day=day)[name].version
        except Unmet:
            return None

    def _lowest(self, wanted: list[str]) -> dict[str, Found]:
        floors = (f"{name}>={floor}" for name, floor in self.floors.items())
        requirements = [*wanted, *self._ours]
        return self._uv.resolve(requirements, "lowest", *self._binaries, constraints=floors, excludes=self._left_out)

    def _lowest_with_new_sources(self, wanted: list[str], day: date) -> dict[str, Found]:
        """A library that the project never had may come as a source archive only."""
        while True:
            try:
                return self._lowest(wanted)
            except Unmet as error:
                names = set(_LACKS_WHEELS.findall(str(error))) - self.floors.keys()
                for name in sorted(name for name in names if not is_built_for_torch(name)):
                    with suppress(Unmet):
                        self.move_to(name, self._uv.resolve([name], "highest", "--no-deps", day=day)[name].version)
                if names.isdisjoint(self._sources):
                    raise

    def _floors_of_newcomers(
        self, day: date, wanted: list[str], direct: set[str], lowest: dict[str, Found]
    ) -> dict[str, Version]:
        """Later versions need libraries that the project never had. Each starts from its version on `day`."""
        young = {name for name in lowest.keys() - self.floors.keys() if (lowest[name].first_day or day) > day}
        bounds = (f"{name}{'==' if name in direct | young else '>='}{each.version}" for name, each in lowest.items())
        newest = self._uv.resolve(
            [*wanted, *self._ours],
            "highest",
            *self._binaries,
            day=day,
            days={name: max(day, each.last_day or day) for name, each in lowest.items()},
            constraints=bounds,
            excludes=self._left_out,
        )
        return {name: each.version for name, each in (lowest | newest).items() if name not in self.floors}

    @property
    def _binaries(self) -> list[str]:
        return [*_WHEELS_ONLY, *(f"--no-binary={name}" for name in sorted(self._sources))]

    def _builds(self, name: str, *, may_compile: bool) -> bool:
        try:
            self._uv.unpacked(name, self.floors[name], may_compile=may_compile)
        except Unmet:
            return False
        return True

    def _from_its_floor(self, library: Library) -> str:
        avoided = [str(clause) for clause in library.specifier if clause.operator == "!="]
        return ",".join([f">={self.floors.get(library.name, 0)}", *avoided])

    def _why(self, requirement: str, error: Unmet) -> str:
        if not self.has_wheel(requirement):
            return "neither the project's version nor a later one has a wheel for this Python, or builds here"
        return f"its requirements conflict with the other libraries: {error.reason[-300:]}"
