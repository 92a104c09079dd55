"""Pins of the distribution `lightning`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compat.detection.constraints import from_specifier, without_brackets
from compat.detection.pins import Pin
from compat.detection.project import Project
from compat.detection.reading import Reader
from compat.detection.search import is_manifest

_ASSIGNED = r"""["']?[ \t]*=[ \t]*["']"""  # as in TOML
_UNIFIED = re.compile(
    rf"""(?:^[ \t-]*|["'])lightning(?:\[[\w ,-]*\])?(?:{_ASSIGNED}|[ \t]*(?=[=~<>]))([=~^<>\d][=~^<>\d.*, post]*)""",
    re.MULTILINE,
)
_COMMENT = re.compile(r"#.*")


def unified_pins(project: Project, reader: Reader) -> Iterator[Pin]:
    """`lightning` 1.8 and 1.9 held the same code under the name `lightning.pytorch`."""
    for folder in map(project.folder, project.upwards):
        for path in (folder.path / name for name in folder.files if is_manifest(name)):
            text = reader.text(path)
            text = without_brackets(_COMMENT.sub("", text)) if "lightning" in text else ""
            found = _UNIFIED.search(text)
            constraint = from_specifier(found[1].strip(", ")) if found else None
            if found and constraint and (constraint.version or "").startswith(("1.8", "1.9")):
                yield Pin(constraint, path, "line {}".format(text.count("\n", 0, found.end()) + 1), is_hint=True)
