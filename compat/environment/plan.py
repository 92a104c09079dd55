"""Deciding what an environment is to hold."""

from __future__ import annotations

import sys
from contextlib import suppress
from ctypes.util import find_library
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import filterfalse

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from compat.environment import catalogue, loose_bounds
from compat.environment.host import Host
from compat.environment.lock import Lock
from compat.environment.nearest import Resolver, Solution
from compat.environment.needs import Library, Needs, is_todays
from compat.environment.past import Past, look_back
from compat.environment.period import WHEELS_FOR_THIS_PYTHON, Period
from compat.environment.uv import Unmet, Uv
from compat.errors import UsageError
from compat.releases.libraries.pillow import JPEGLIB, pillow_behaviour_of
from compat.releases.libraries.torch import TorchBehaviour
from compat.releases.libraries.torchtext import torchtext_for

_YEAR = timedelta(days=365)


@dataclass
class Plan:
    needs: Needs
    host: Host
    past: Past
    solution: Solution
    lock: Lock | None
    reasons: dict[str, str]  # why a library starts from a later version than the project's
    for_torch: dict[str, Version]  # those of torch's own libraries that the user lacks, and torchtext
    missing: dict[str, str] = field(default_factory=dict)  # why each of these is not there, or does not work
    borrowed: dict[str, str] = field(default_factory=dict)  # those of them that the user has, and why each is taken
    forgone: dict[str, str] = field(default_factory=dict)  # why each of these optional ones is not there
    unused: set[str] = field(default_factory=set)  # those at a URL that no code seems to import
    exceeded: dict[str, list[str]] = field(default_factory=dict)  # the requirements of each that are too late for it

    @property
    def versions(self) -> dict[str, Version]:
        return {name: each.version for name, each in self.solution.found.items()}

    @property
    def stand_ins(self) -> dict[str, str]:
        """The libraries whose module comes from another distribution, and which one that is."""
        has_opengl = sys.platform != "linux" or find_library("GL") is not None
        found: dict[str, str] = {}
        for rivals in catalogue.RIVALS:
            if present := [name for name in rivals if name in self.solution.found]:
                kept = present[0] + ("-headless" if present[0] in catalogue.NEED_OPENGL and not has_opengl else "")
                found |= dict.fromkeys(present, f"{kept}=={self.versions[present[0]]}")
        return {name: pin for name, pin in found.items() if pin != f"{name}=={self.versions[name]}"}

    @property
    def originals(self) -> dict[str, Version]:
        """The version of each library that the project's authors are taken to have had."""
        locked = self.lock.versions if self.lock else {}
        added = {name for name, each in self.needs.libraries.items() if each.is_addition}
        found = {name: version for name, version in self.past.versions.items() if name not in locked}
        found |= self.lock.originals if self.lock else {}
        return {name: version for name, version in found.items() if name not in added}

    def do_without(self, name: str, why: str) -> None:
        """Take the user's own, where there is one and the environment has no other."""
        if name in self.host.installed and name not in self.solution.found:
            self.borrowed[name] = why
        elif self.needs.libraries.get(name, Library(name)).is_optional:
            self.forgone[name] = why
        else:
            self.missing[name] = why


class Planner:
    def __init__(
        self, needs: Needs, host: Host, period: Period, torch: TorchBehaviour, lock: Lock | None, uv: Uv
    ) -> None:
        self._needs, self._host, self._period, self._torch, self._uv = needs, host, period, torch, uv
        self._lock = lock
        self._past = Past(period.day, dict(lock.versions), set(lock.sources)) if lock else Past(period.day)
        self._left_out = {*host.todays, *catalogue.SERVED, *catalogue.NEEDLESS, "torchtext"}
        self._reasons: dict[str, str] = {}
        self._resolver = Resolver({}, host.requirements(), self._left_out, uv)
        self._tried: set[str] = set()
        self._lifted: dict[tuple[str, Version], list[Requirement]] = {}
        self._before_moving: dict[str, tuple[Version, str | None]] = {}

    def plan(self) -> Plan:
        """Choose a version of each library. Call it again once the needs have grown or a library has moved on."""
        self._set_floors(self._look_back() | self._add_jpeg_decoder())
        wanted = [each for each in self._from_the_index if each.name not in self._past.unknown]
        self._uv.progress("Finding the nearest versions that install here")
        try:
            solution = self._resolver.solve(wanted, self._past.day)
            while self._lift_upper_bounds(wanted, solution):
                solution = self._resolver.solve(wanted, self._past.day)
        except Unmet as error:
            raise UsageError(f"the requirements of torch and Lightning cannot be met: {error.reason}") from None
        plan = Plan(self._needs, self._host, self._past, solution, self._lock, self._reasons, {})
        plan.exceeded = self._exceeded(plan.versions)
        for name, why in (self._past.unknown | solution.unmet).items():
            plan.do_without(name, why)
        for name in filter(catalogue.is_built_for_torch, self._needs.libraries.keys() - self._host.todays):
            plan.do_without(
                name, "it must be compiled for your torch, so setup takes it only from your own environment"
            )
        for name in filterfalse(catalogue.is_built_for_torch, self._needs.held_back - plan.versions.keys()):
            plan.do_without(
                name, "it may come from the project's private index, which is used only with --trust-project"
            )
        self._add_torchs_own(plan)
        return plan

    def move_on(self, name: str, plan: Plan, why: str) -> bool:
        """Start `name` from a later version, up to a year after this Python was new. False if there is none."""
        found = plan.solution.found[name]
        day = (found.first_day or self._past.day) + _YEAR / 2
        while day < max(WHEELS_FOR_THIS_PYTHON, self._past.day) + _YEAR * 1.5:
            version = self._resolver.version_on(day, name)
            if version is not None and version > found.version:
                self._before_moving.setdefault(name, (found.version, self._reasons.get(name)))
                self._resolver.floors[name] = version
                self._reasons.setdefault(name, why)
                return True
            day += _YEAR / 2
        return False

    def move_back(self, name: str) -> None:
        self._resolver.floors[name], why = self._before_moving.pop(name)
        if why is None:
            del self._reasons[name]

    def has_wheel(self, requirement: str) -> bool:
        return self._resolver.has_wheel(requirement)

    def _lift_upper_bounds(self, wanted: list[Library], solution: Solution) -> bool:
        """Lift the upper bounds of pure Python libraries that had to move on. False if there were none to lift."""
        floors, has_lifted = self._resolver.floors, False
        for name in sorted({each.name for each in wanted} & floors.keys() - {loose_bounds.TRANSFORMERS}):
            floor, found = floors[name], solution.found.get(name)
            if (found and found.version == floor) or (name, floor) in self._lifted:
                continue
            self._lifted[name, floor] = []
            if not self._host.refuser_of(name, floor) and self._resolver.is_pure_at_its_floor(name):
                others = {each for each in floors if not each.startswith(f"{name}-")}  # those are parts of it
                with suppress(Unmet):
                    self._lifted[name, floor] = loose_bounds.loosen_for_resolving(name, floor, others, self._uv)
                has_lifted |= bool(self._lifted[name, floor])
        return has_lifted

    def _exceeded(self, versions: dict[str, Version]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for (name, version), lifted in self._lifted.items():
            extras = ("", *self._needs.libraries[name].extras)
            for each in lifted if versions.get(name) == version else ():
                chosen = versions.get(canonicalize_name(each.name))
                applies = each.marker is None or any(each.marker.evaluate({"extra": extra}) for extra in extras)
                if applies and chosen and not each.specifier.contains(chosen, prereleases=True):
                    found.setdefault(name, []).append(f"{each.name} {chosen}")
        return found

    def _is_from_the_index(self, name: str) -> bool:
        is_left_out = name in self._left_out or name in self._needs.held_back
        return not (is_left_out or is_todays(name) or catalogue.is_built_for_torch(name))

    @property
    def _from_the_index(self) -> list[Library]:
        return [each for each in self._needs.libraries.values() if self._is_from_the_index(each.name)]

    def _look_back(self) -> dict[str, Version]:
        """Find the authors' versions. Return the minimum versions of the libraries that we add, which may be newer."""
        while True:
            oldest = self._needs.add_companions(self._past.versions)
            seen = {*self._past.versions, *self._past.unknown}
            unseen = [each for each in self._from_the_index if each.name not in seen and not each.is_optional]
            if not (unseen := [each for each in unseen if each.name not in oldest or each.specifier]):
                return oldest
            self._add_past_of(unseen)

    def _add_jpeg_decoder(self) -> dict[str, Version]:
        """Add jpeglib if the project's Pillow decoded with libjpeg. The result is like that of `_look_back`."""
        needs = self._needs
        listed = needs.libraries.get("pillow", Library("pillow"))
        originals = self._lock.originals if self._lock else self._past.versions
        own = None if listed.is_addition else listed.exact or originals.get("pillow")
        pillow = needs.pins.get("pillow") or own or self._torch.pillow
        if not (needs.uses(catalogue.USES_PILLOW) and pillow_behaviour_of(str(pillow)).decodes_with_libjpeg):
            return {}
        needs.libraries.setdefault("jpeglib", Library("jpeglib", asked="needed for old JPEG pixels", is_optional=True))
        return {"jpeglib": Version(JPEGLIB)}

    def _add_past_of(self, libraries: list[Library]) -> None:
        self._uv.progress(f"Finding the versions that the authors had: {', '.join(each.name for each in libraries)}")
        # These came with torchvision and Lightning, so the project had them even where it does not name them.
        names = {*self._past.versions, *(each.name for each in libraries)}
        beneath = [Library(name) for name in ("numpy", "pillow", "tensorboard") if name not in names]
        period = replace(self._period, day=self._past.day)
        past = look_back([*libraries, *beneath], period, self._left_out, self._uv)
        pins = {name: pin for name, pin in self._needs.pins.items() if name in past.versions}
        for name, below, other, last in catalogue.MISSING_BOUNDS:
            asked = self._needs.libraries.get(other, Library(other))
            if past.versions.get(name, below) < below and other in past.versions and last in asked.specifier:
                past.versions[other] = min(past.versions[other], last)
        self._past.day = past.day
        self._past.versions = past.versions | pins | self._past.versions
        self._past.sources |= past.sources
        self._past.unknown |= past.unknown

    def _set_floors(self, companions: dict[str, Version]) -> None:
        floors = self._resolver.floors
        self._left_out |= {name for name in self._past.versions if not self._is_from_the_index(name)}
        self._left_out -= self._needs.held_back  # a public library may need one of them
        for name, version in self._past.versions.items():
            floors.setdefault(name, version)
        for name, oldest in companions.items():
            if floors.get(name, Version("0")) < oldest:
                floors[name], self._reasons[name] = oldest, "the oldest version that works for this purpose"
        for name, (oldest, why) in catalogue.OLDEST_THAT_WORKS.items():
            if name in floors and floors[name] < oldest:
                floors[name], self._reasons[name] = oldest, why
        self._keep_jax_in_step()
        if (name := loose_bounds.TRANSFORMERS) in floors:
            with suppress(Unmet):  # the index lacks that version, so a later one is taken as it is
                loose_bounds.loosen_for_resolving(name, floors[name], loose_bounds.LOOSE_FOR_TRANSFORMERS, self._uv)
        sources = self._past.sources & floors.keys() - self._tried - self._reasons.keys()
        sources = {name for name in sources if not self._host.refuser_of(name, floors[name])}
        if sources:
            self._uv.progress(f"Trying the source archives of {', '.join(sorted(sources))}")
        self._resolver.allow_sources(sources)
        self._tried |= sources

    def _keep_jax_in_step(self) -> None:
        """The index keeps no old jaxlib. So jax moves to the first one there, and its libraries to that time."""
        resolver, floors = self._resolver, self._resolver.floors
        jaxlib = "jax" in floors and resolver.first_wheel(f"jaxlib>={floors.get('jaxlib', floors['jax'])}")
        if not jaxlib:
            return
        floors["jaxlib"] = jaxlib.version
        if jaxlib.version <= floors["jax"]:
            return
        why = f"it must match jaxlib {jaxlib.version}, the nearest jaxlib that installs here"
        with suppress(Unmet):
            day = self._uv.resolve([f"jax=={jaxlib.version}"], "lowest", "--no-deps")["jax"].first_day
            later = {name: day and resolver.version_on(day, name) for name in catalogue.AROUND_JAX}
            for name, version in (later | {"jax": jaxlib.version}).items():
                if version and version > floors.get(name, Version("0")):
                    resolver.move_to(name, version)
                    self._reasons[name] = why

    def _add_torchs_own(self, plan: Plan) -> None:
        asked = self._needs.libraries
        if "torchtext" in asked:
            plan.for_torch["torchtext"] = torchtext_for(
                self._torch.version, asked["torchtext"].specifier, self._needs.imports.names
            )
        torch = Version(self._host.installed["torch"].version).public
        for name in catalogue.TORCHS_OWN:
            if name not in self._host.installed and (name in asked or name in self._past.versions):
                try:
                    found = self._uv.resolve([name, f"torch=={torch}"], "highest", "--only-binary", ":all:")
                    plan.for_torch[name] = found[name].version
                except Unmet:
                    plan.missing[name] = f"the package index has no build for torch {torch}; install one yourself"
