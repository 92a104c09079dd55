"""`release` under `[tool.compat]` in `pyproject.toml`."""

from __future__ import annotations

import os
import re

from compat.detection.constraints import plain
from compat.detection.project import Project
from compat.detection.reading import Reader
from compat.io.parsing import parse_toml
from compat.io.paths import shown
from compat.releases.versions import UnknownRelease


def configured_release(project: Project, reader: Reader) -> tuple[str, str] | None:
    """The nearest setting and its place. One that cannot be read is an error, since the user meant it to count."""
    for folder in project.upwards:
        path = folder / "pyproject.toml"
        text = plain(reader.text(path)) if os.path.isfile(path) else ""
        if "compat" not in text:
            continue
        place = f"[tool.compat] in {shown(path)}"
        try:
            tools = parse_toml(text).get("tool")
        except ValueError as error:
            if re.search(r"tool\s*\.\s*compat\b", text):
                raise UnknownRelease(f"{place} cannot be read: {error}. Fix the file, or pass --release") from None
            continue
        match tools:
            case {"compat": {"release": str(version)}}:
                return version, place
            case {"compat": {"release": _}}:  # as a number, 0.10 would be 0.1
                raise UnknownRelease(f'{place}: write the version in quotes, as in release = "0.10.0"')
    return None
