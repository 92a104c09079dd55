"""What an environment takes from the user's own: torch and what is tied to it, Lightning and torchmetrics."""

from __future__ import annotations

import importlib.metadata
import os
from collections.abc import Collection, Iterable
from functools import cached_property
from importlib.metadata import Distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from compat.environment.catalogue import TORCHS_OWN
from compat.environment.installed import damage, required_by
from compat.errors import UsageError

_US = "lightning-compat"
_TODAYS = ("torch", "lightning", "torchmetrics", "lightning-utilities")
_IF_INSTALLED = (*TORCHS_OWN, "torchcodec")
# Whatever else torch requires, such as CUDA's libraries, is a part of it.
_NOT_A_PART_OF_TORCH = ("filelock", "fsspec", "jinja2", "networkx", "numpy", "setuptools", "sympy", "typing-extensions")
_ONLY_FOR_OUR_TOOLS = ("filelock", "uv")
_OUR_PACKAGE = Path(__file__).resolve().parents[1]


class Host:
    def __init__(self) -> None:
        # Only the path is searched, because our own finder reports the imitated release as pytorch-lightning.
        listed = importlib.metadata.MetadataPathFinder.find_distributions()
        self.installed: dict[str, Distribution] = {
            canonicalize_name(each.name): each for each in reversed(list(listed)) if "Name" in each.metadata
        }
        if lacking := [name for name in (*_TODAYS, _US) if name not in self.installed]:
            raise UsageError(f"this Python has no {lacking[0]}. Install lightning-compat with its dependencies first.")
        if downgraded := damage():
            raise UsageError(f"{downgraded}.")
        self.todays = {*_TODAYS, *(name for name in _IF_INSTALLED if name in self.installed)}
        self.todays |= self.with_requirements(["torch"], but=_NOT_A_PART_OF_TORCH)

    def requirements(self) -> list[str]:
        """What torch, Lightning, torchmetrics and this package require of other libraries."""
        return [str(each) for _, each in self._needs]

    def refuser_of(self, name: str, version: Version) -> str | None:
        """Which linked library cannot run beside that version of `name`, and which version it needs instead."""
        for user, each in self._needs:
            if canonicalize_name(each.name) == name and not each.specifier.contains(version, prereleases=True):
                return f"{user}, which needs {each.specifier}"
        return None

    @cached_property
    def _needs(self) -> list[tuple[str, Requirement]]:
        every = [(name, each) for name in sorted(self.todays) for each in required_by(self.installed[name])]
        every += [(_US, each) for each in required_by(self.installed[_US]) if each.name not in _ONLY_FOR_OUR_TOOLS]
        return [(user, each) for user, each in every if canonicalize_name(each.name) not in self.todays]

    def with_requirements(self, names: Iterable[str], but: Collection[str]) -> set[str]:
        found: set[str] = set()
        waiting = [Requirement(name) for name in names]
        while waiting:
            wanted = waiting.pop()
            name = canonicalize_name(wanted.name)
            if name in self.installed and name not in but and (name not in found or wanted.extras):
                needed = required_by(self.installed[name], wanted.extras)
                waiting += [each for each in needed if each.name != wanted.name]
                found.add(name)
        return found

    def providers(self, module: str) -> list[str]:
        return [name for name in self.installed if module in modules_of(self.installed[name])]

    def link(self, names: Iterable[str], site: Path) -> list[str]:
        """Make those distributions, and this package, importable from `site`. The result is their metadata folders."""
        (site / "compat").symlink_to(_OUR_PACKAGE, target_is_directory=True)
        folders = []
        for name in sorted(names):
            for entry in _top_level(self.installed[name]):
                source = Path(str(self.installed[name].locate_file(entry))).absolute()
                if source.exists() and not os.path.lexists(site / entry):
                    (site / entry).symlink_to(source, target_is_directory=source.is_dir())
                    folders += [entry] if entry.endswith("-info") else []
        return folders


def modules_of(distribution: Distribution) -> set[str]:
    return {entry.partition(".")[0] for entry in _top_level(distribution) if not entry.endswith("-info")}


def _top_level(distribution: Distribution) -> set[str]:
    """conda leaves out the list of files, so the list of packages counts too."""
    recorded = (
        line.partition(",")[0].partition("/")[0] for line in (distribution.read_text("RECORD") or "").split("\n")
    )
    packages = (distribution.read_text("top_level.txt") or "").split()
    metadata = getattr(distribution, "_path", Path()).name
    return {*recorded, *packages, *(f"{name}.py" for name in packages), metadata} - {"", "..", "__pycache__"}
