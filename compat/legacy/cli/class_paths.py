"""The paths by which a config names our classes: the release's, and never those below `compat`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from compat.legacy import paths
from compat.releases import Release, active_release, names
from compat.releases.signatures.configurable import Configurable, configurable_classes

ROOT = "pytorch_lightning"
# A config can name these too. They have no signature on record, since theirs is not needed or is torch's.
_OTHERS = (
    *((module, name) for module in ("cli", "utilities.cli") for name in ("ReduceLROnPlateau", "SaveConfigCallback")),
    ("callbacks.finetuning", "multiplicative"),
)
# Where classes share a name, those of these packages yield to all others, and the first to the second.
_YIELDING = ("torch", "lightning")


@cache
def served_classes(release: Release) -> list[tuple[Configurable, type]]:
    """Where a class has two names, one with a real signature comes first, then the longer, then the later."""
    listed = configurable_classes(release)[::-1]
    listed.sort(key=lambda each: (each.methods["__init__"] == "**kwargs", -len(each.name)))
    return [(each, paths.resolve(each.package, each.name)) for each in listed]


@cache
def _served_by_path(release: Release) -> dict[str, Any]:
    found = {each.path: kind for each, kind in served_classes(release)}
    found |= {".".join(place): paths.resolve(*place) for place in _OTHERS if names.has_name(release, *place)}
    return {f"{ROOT}.{path}": value for path, value in found.items()}


@cache
def _paths_by_identity(release: Release) -> dict[int, str]:
    return {id(value): path for path, value in reversed(_served_by_path(release).items())}


def public_path(value: Any) -> str | None:
    """The release's import path for `value`, or None if the release did not have it."""
    return _paths_by_identity(active_release()).get(id(value))


def class_path(kind: type) -> str:
    return public_path(kind) or f"{kind.__module__}.{kind.__name__}"


def nameable(subclass_paths: Iterable[str]) -> list[str]:
    """The paths that a short name may stand for. Our classes appear under their public names only."""
    served = _served_by_path(active_release())
    found = [path for path in subclass_paths if not path.startswith((f"{ROOT}.", "compat.")) or path in served]
    ours = [served[path] for path in found if path in served]
    aliases = {_name(path): path for path, value in reversed(served.items()) if value in ours}
    found = [path for path in found if path not in served] + sorted(aliases.values())
    best = {_name(path): _rank(path) for path in sorted(found, key=_rank)}
    return [path for path in dict.fromkeys(found) if _rank(path) == best[_name(path)]]


def _name(path: str) -> str:
    return path.rpartition(".")[2]


def _rank(path: str) -> int:
    package = path.partition(".")[0]
    return _YIELDING.index(package) if package in _YIELDING else len(_YIELDING)
