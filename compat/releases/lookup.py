"""From a version, as people write it, to its record."""

from __future__ import annotations

from dataclasses import dataclass, replace

from packaging.version import InvalidVersion, Version

from compat.releases.behaviours import Release
from compat.releases.table import BEHAVES_LIKE, PUBLISHED, RECORDS


class UnknownRelease(ValueError):
    """A version that is not served."""


def find_release(text: str) -> Release:
    """The record for `text`, under the version that `text` names: "0.8" and "v0.8.0" give 0.8.0."""
    served = f"the published releases from {PUBLISHED[0]} to {PUBLISHED[-1]} are served, such as 0.7.6 or 0.9.0"
    try:
        wanted = Version(str(text))
    except InvalidVersion:
        raise UnknownRelease(f"{text!r} is not a version of PyTorch Lightning; {served}") from None
    final = next((known for known in PUBLISHED if Version(known) == Version(wanted.base_version)), None)
    if final is None:
        raise UnknownRelease(f"PyTorch Lightning {text} is not served; {served}")
    return replace(RECORDS[BEHAVES_LIKE[final]], version=final if Version(final) == wanted else str(wanted))


@dataclass(frozen=True)
class Span:
    """The releases from `since` up to, but without, `before`."""

    since: str | None = None
    before: str | None = None

    def __contains__(self, release: Release) -> bool:
        return self._holds(release.version)

    def __str__(self) -> str:
        held = [version for version in PUBLISHED if self._holds(version)]
        return held[0] if len(held) == 1 else f"{held[0]} to {held[-1]}"

    def _holds(self, text: str) -> bool:
        version = Version(Version(text).base_version)  # a release candidate counts as its release
        return (not self.since or Version(self.since) <= version) and (
            not self.before or version < Version(self.before)
        )
