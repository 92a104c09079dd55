"""Keeping a project's own transformers, which is pure Python, beside later versions of what it pins.

Its tokenizers has no wheel for this Python. Moving transformers on instead would change its models' outputs, their
seeded weights and their names.
"""

from __future__ import annotations

import re
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from compat.environment.uv import Uv
from compat.io.files import write_text

LIBRARY = "transformers"
_LOOSENED = ("tokenizers", "huggingface-hub", "sentencepiece")
_CHECKED_ON_IMPORT = re.compile(r'"(tokenizers|huggingface[-_]hub)": "[^"]*"')


def loosen_for_resolving(version: Version, uv: Uv) -> None:
    (metadata,) = (each.metadata for each in distributions(path=[str(uv.unpacked(LIBRARY, version))]))
    requires = [_without_upper_bound(each) for each in metadata.get_all("Requires-Dist", [])]
    uv.declare(LIBRARY, version, requires, metadata.get_all("Provides-Extra", []))


def loosen_installed(site: Path) -> None:
    """From 4.0 it compares those versions with a table as it is imported."""
    table = site / LIBRARY / "dependency_versions_table.py"
    if table.is_file():  # replaced, not edited, since it is a hard link into uv's cache
        write_text(table, _CHECKED_ON_IMPORT.sub(r'"\1": "\1"', table.read_text("utf-8")))


def _without_upper_bound(written: str) -> str:
    name = re.split(r"[^\w.-]", written)[0]
    if canonicalize_name(name) not in _LOOSENED:
        return written
    wanted = Requirement(written)
    bounds = ",".join(f">={each.version}" for each in wanted.specifier if each.operator in ("==", ">="))
    return f"{name}{bounds}" + (f"; {wanted.marker}" if wanted.marker else "")
