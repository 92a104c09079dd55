"""The lock: a requirement file that lists every version that was chosen."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from compat.detection.line_formats import lines
from compat.detection.reading import Reader
from compat.errors import UsageError
from compat.io.files import write_text
from compat.io.paths import shown

LOCK = "lock.txt"
_FORMAT = 1
_HEADING = re.compile(r"# lightning-compat lock, format (\d+), for (\S+)")
_LINE = re.compile(
    r"(?P<name>[a-z0-9][a-z0-9-]*)==(?P<version>\S+)(\s+# (in place of (?P<original>\S+)|(?P<new>new)))?"
    r"|--no-binary (?P<source>[a-z0-9-]+)|# with (?P<addition>.+)|#.*"
)


@dataclass(frozen=True)
class Lock:
    made_for: str  # the digest of the project's needs
    versions: dict[str, Version]
    sources: set[str]  # those that are built from source
    originals: dict[str, Version]  # what the project's authors had, which decides what is imitated
    additions: list[str]  # what the user asked for by --with

    def write(self, path: Path) -> None:
        heading = f"# lightning-compat lock, format {_FORMAT}, for {self.made_for}"
        advice = "# `lightning-compat setup --lock FILE` gives these versions on another machine."
        pins = [self._line(name) for name in sorted(self.versions)]
        sources = [f"--no-binary {name}" for name in sorted(self.sources)]
        additions = [f"# with {requirement}" for requirement in self.additions]
        write_text(path, "\n".join([heading, advice, *additions, *sources, *pins, ""]))

    def _line(self, name: str) -> str:
        version, original = self.versions[name], self.originals.get(name)
        comment = "  # new" if original is None else "" if original == version else f"  # in place of {original}"
        return f"{name}=={version}{comment}"


def read_lock(path: Path) -> Lock:
    reader = Reader()
    (_, first), *rest = list(lines(reader.text(path))) or [(1, "")]
    heading = _HEADING.fullmatch(first)
    if heading is None:
        why = reader.notes[0] if reader.notes else f"{shown(path)} is not a lock file of lightning-compat"
        raise UsageError(f"{why}. Name the {LOCK} that `lightning-compat setup` wrote.")
    if int(heading[1]) != _FORMAT:
        raise UsageError(f"{shown(path)} has lock format {heading[1]}. Upgrade lightning-compat to read it.")
    lock = Lock(heading[2], {}, set(), {}, [])
    for number, line in rest:
        found = _LINE.fullmatch(line)
        try:
            if found is None:
                raise InvalidVersion
            if name := found["name"]:
                lock.versions[name] = Version(found["version"])
                lock.originals.update({} if found["new"] else {name: Version(found["original"] or found["version"])})
            lock.sources.update([found["source"]] if found["source"] else [])
            lock.additions.extend([found["addition"]] if found["addition"] else [])
        except InvalidVersion:
            raise UsageError(
                f"{shown(path)}, line {number} is not of the form `name==version`. Fix the line, or delete the file."
            ) from None
    return lock
