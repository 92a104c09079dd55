"""The commonly used part of `pkg_resources`, on `importlib`. It is imported under that name."""

from __future__ import annotations

import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module, metadata
from pathlib import Path
from typing import IO, Any

import packaging.markers
import packaging.requirements
import packaging.specifiers
import packaging.version  # `from pkg_resources import packaging` expects these four

parse_version = packaging.version.parse
_namespaces: set[str] = set()


class ResolutionError(Exception):
    pass


class DistributionNotFound(ResolutionError):
    pass


class VersionConflict(ResolutionError):
    pass


class Requirement(packaging.requirements.Requirement):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.project_name, self.key = self.name, _key(self.name)
        self.specs = [(clause.operator, clause.version) for clause in self.specifier]

    def __contains__(self, item: Any) -> bool:
        return self.specifier.contains(getattr(item, "version", item), prereleases=True)

    @classmethod
    def parse(cls, text: str) -> Requirement:
        return cls(text)


class Distribution:
    def __init__(self, found: metadata.Distribution) -> None:
        self.project_name, self.key, self.version = found.name, _key(found.name), found.version
        self.location = str(found.locate_file(""))

    @property
    def parsed_version(self) -> packaging.version.Version:
        return parse_version(self.version)

    def __str__(self) -> str:
        return f"{self.project_name} {self.version}"


class WorkingSet:
    @property
    def by_key(self) -> dict[str, Distribution]:
        named = [Distribution(each) for each in metadata.distributions() if "Name" in each.metadata]
        return {each.key: each for each in reversed(named)}  # the first on the path hides the rest

    def __iter__(self) -> Iterator[Distribution]:
        return iter(self.by_key.values())


working_set = WorkingSet()


def get_distribution(dist: str | Requirement) -> Distribution:
    wanted = Requirement(str(dist))
    try:
        found = Distribution(metadata.distribution(wanted.name))
    except metadata.PackageNotFoundError:
        raise DistributionNotFound(f"{wanted} is not installed") from None
    if found not in wanted:
        raise VersionConflict(f"{found} is installed, and {wanted} is asked for")
    return found


def require(*requirements: str | Iterable[str]) -> list[Distribution]:
    """What these require in turn is not checked."""
    wanted = (each for listed in requirements for each in parse_requirements(listed))
    return [get_distribution(each) for each in wanted if each.marker is None or each.marker.evaluate()]


def parse_requirements(strs: str | Iterable[str]) -> Iterator[Requirement]:
    for text in [strs] if isinstance(strs, str) else strs:
        written = (f" {line}".partition(" #")[0].strip() for line in text.splitlines())
        yield from map(Requirement, filter(None, written))


def iter_entry_points(group: str, name: str | None = None) -> Iterator[metadata.EntryPoint]:
    return (each for each in metadata.entry_points(group=group) if name in (None, each.name))


def declare_namespace(name: str) -> None:
    _namespaces.add(name)
    fixup_namespace_packages()


def fixup_namespace_packages(path_item: str | None = None, parent: str | None = None) -> None:
    """Look along the whole path again for parts of each namespace."""
    for name in _namespaces & sys.modules.keys():
        sys.modules[name].__path__ = pkgutil.extend_path(sys.modules[name].__path__, name)


def resource_filename(module: str, name: str) -> str:
    """`name` is a path from the folder of `module`, which need not be a package."""
    found = sys.modules.get(module) or import_module(module)
    folder = os.path.dirname(found.__file__) if found.__file__ else next(iter(found.__path__))
    return os.path.join(folder, *name.split("/")) if name else folder


def resource_exists(module: str, name: str) -> bool:
    return os.path.exists(resource_filename(module, name))


def resource_isdir(module: str, name: str) -> bool:
    return os.path.isdir(resource_filename(module, name))


def resource_listdir(module: str, name: str) -> list[str]:
    return os.listdir(resource_filename(module, name))


def resource_stream(module: str, name: str) -> IO[bytes]:
    return open(resource_filename(module, name), "rb")


def resource_string(module: str, name: str) -> bytes:
    return Path(resource_filename(module, name)).read_bytes()


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"Today's setuptools has no pkg_resources, and lightning-compat's stand-in for it lacks `{name}`. Run "
        "`lightning-compat setup`, which installs the real pkg_resources."
    )


def _key(name: str) -> str:
    return name.lower().replace("_", "-")
