"""Which version of a library a project means, where several files speak of it."""

from __future__ import annotations

from collections.abc import Iterable

from packaging.version import Version

from compat.detection.libraries.entry import Entry


def deciding_entries(entries: Iterable[Entry]) -> dict[str, Entry]:
    """For each library the first entry that names a version, unless a later one narrows it to a pin within it."""
    best: dict[str, Entry] = {}
    for entry in entries:
        held = best.setdefault(entry.name, entry)
        if held.location or held.exact or not entry.specifier:
            continue
        pin = pin_of(entry)
        is_narrower = pin is not None and (entry.exact is not None or pin_of(held) is None)
        if not held.specifier or (pin is not None and is_narrower and held.specifier.contains(pin, prereleases=True)):
            best[entry.name] = entry
    return {name: entry for name, entry in best.items() if name}


def pin_of(entry: Entry) -> Version | None:
    """The exact version, or the start of the one series that is allowed, as by `~=1.6.0` or conda's `=1.6`."""
    if entry.exact:
        return entry.exact
    for clause in entry.specifier:
        if clause.operator in ("==", "~=", ">="):
            start = Version(clause.version.removesuffix(".*"))
            if not entry.specifier.contains(f"{start.major}.{start.minor + 1}"):
                return start
    return None
