"""From a version, as people write it, to its record."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

from packaging.version import InvalidVersion, Version

from compat.releases.behaviours import Release
from compat.releases.table import BEHAVES_LIKE, PUBLISHED, RECORDS


class UnknownRelease(ValueError):
    """A version that is not served."""


def find_release(text: str) -> Release:
    """The record for `text`, under the version that `text` names: "0.8" and "v0.8.0" give 0.8.0."""
    served = f"the published releases from {PUBLISHED[0]} to {PUBLISHED[-1]} are served, such as 0.9.0 or 1.5.10"
    try:
        wanted = Version(str(text))
    except InvalidVersion:
        raise UnknownRelease(f"{text!r} is not a version of PyTorch Lightning; {served}") from None
    if wanted.major == 2:
        raise UnknownRelease(f"PyTorch Lightning {text} is not served: code for Lightning 2 runs with plain `python`")
    final = _published().get(_final(str(wanted)))
    if final is None:
        raise UnknownRelease(f"PyTorch Lightning {text} is not served; {served}")
    return _numbered(BEHAVES_LIKE[final], final if Version(final) == wanted else str(wanted))


@cache  # one object a version, since caches keyed by a release would otherwise compare hundreds of fields
def _numbered(record: str, version: str) -> Release:
    return replace(RECORDS[record], version=version)


@cache
def _published() -> dict[Version, str]:
    return {Version(known): known for known in PUBLISHED}


@cache
def _final(text: str) -> Version:
    """A release candidate counts as its release, and so does a post-release."""
    return Version(Version(text).base_version)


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
        version = _final(text)
        return (not self.since or _final(self.since) <= version) and (not self.before or version < _final(self.before))
