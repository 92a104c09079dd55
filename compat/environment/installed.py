"""What this Python has installed."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from importlib import metadata

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version


def damage() -> str | None:
    """What to say if something that this package needs has been downgraded."""
    try:
        ours = list(required_by(metadata.distribution("lightning-compat")))
    except metadata.PackageNotFoundError:  # as in an environment of setup's, which holds what is needed
        return None
    found = [(each, installed_version(each.name)) for each in ours]
    found = [(each, had) for each, had in found if had and not each.specifier.contains(had, prereleases=True)]
    if not found:
        return None
    have = " and ".join(f"{each.name} {had}" for each, had in found)
    wanted = " ".join(f"'{each}'" for each, _ in found)
    return (
        f"this Python has {have}, which lightning-compat cannot run on. The usual cause is `pip install -r` on an "
        f"old project's requirements; use `lightning-compat setup` for those. To repair it, run: pip install {wanted}"
    )


def installed_version(library: str) -> Version | None:
    try:
        return Version(metadata.version(library))
    except (metadata.PackageNotFoundError, InvalidVersion):
        return None


def parse_requirement(written: str) -> Requirement:
    return Requirement(re.sub(r"([<>]=?\s*[\d.]+)\.\*", r"\1", written))  # `>=5.1.*` was once allowed


def required_by(distribution: metadata.Distribution, extras: Collection[str] = ()) -> Iterator[Requirement]:
    for written in distribution.requires or ():
        requirement = parse_requirement(written)
        marker, requirement.marker = requirement.marker, None
        if marker is None or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield requirement
