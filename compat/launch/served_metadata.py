"""The metadata of the served release, for code that asks which pytorch-lightning is installed."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.metadata import Distribution, DistributionFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from packaging.utils import canonicalize_name

NAME = "pytorch-lightning"
_FOLDER = Path(__file__).resolve().parents[1]


class _Served(Distribution):
    def __init__(self, version: str) -> None:
        self._text = f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {version}\nSummary: Served by lightning-compat\n"

    def read_text(self, filename: str) -> str | None:
        return {"METADATA": self._text, "top_level.txt": "pytorch_lightning\n"}.get(filename)

    def locate_file(self, path: Any) -> Any:
        return _FOLDER / path


def distributions(version: str, context: DistributionFinder.Context | None) -> Iterator[Distribution]:
    """The imitated release's distribution. A search of given folders finds nothing, since it is not in any of them."""
    context = context or DistributionFinder.Context()
    if "path" not in vars(context) and canonicalize_name(context.name or NAME) == NAME:
        yield _Served(version)


def add_to(pkg_resources: ModuleType, version: str) -> None:
    """Add the imitated release to the real pkg_resources, which reads the folders itself."""
    if hasattr(pkg_resources.working_set, "add"):
        site = str(Path(pkg_resources.__path__[0]).parent)  # it puts a distribution's folder on sys.path
        served = pkg_resources.Distribution(location=site, project_name=NAME, version=version)
        pkg_resources.working_set.add(served, insert=False, replace=True)
