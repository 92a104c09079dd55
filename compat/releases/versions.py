"""The published versions, the behaviours of each, and the one that this process imitates."""

from __future__ import annotations

import copyreg
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from packaging.version import InvalidVersion, Version

from compat.releases.behaviour.outputs import OutputStyle
from compat.releases.release import Release
from compat.releases.timeline import opening, position, values_at

PUBLISHED = (
    *(f"0.4.{patch}" for patch in range(10)),
    *("0.5.0", "0.5.1", "0.5.1.2", "0.5.1.3", "0.5.2", "0.5.2.1", "0.5.3", "0.5.3.1", "0.5.3.2", "0.5.3.3", "0.6.0"),
    *(f"0.7.{patch}" for patch in range(7)),
    *(f"0.8.{patch}" for patch in range(6)),
    *("0.9.0", "0.9.1", "0.10.0"),
    *(f"1.{minor}.{patch}" for minor, last in enumerate((8, 8, 10, 8, 9, 10, 5, 7, 6, 5)) for patch in range(last + 1)),
)


class UnknownRelease(ValueError):
    """A version that is not supported."""


def find_release(text: str) -> Release:
    """The release that `text` names: "0.8" and "v0.8.0" give 0.8.0. A candidate or a post-release keeps its name."""
    supported = (
        f"lightning-compat supports the published releases from {PUBLISHED[0]} to {PUBLISHED[-1]}, such as 0.9.0 or "
        "1.5.10"
    )
    try:
        wanted = Version(str(text))
    except InvalidVersion:
        raise UnknownRelease(f"{text!r} is not a version of PyTorch Lightning; {supported}") from None
    if wanted.major == 2:
        raise UnknownRelease(
            f"PyTorch Lightning {text} is not supported: code for Lightning 2 runs with plain `python`"
        )
    final = _published().get(Version(wanted.base_version))
    if final is None:
        raise UnknownRelease(f"PyTorch Lightning {text} is not supported; {supported}")
    return _resolved(final if Version(final) == wanted else str(wanted))


@cache
def _resolved(version: str) -> Release:
    return Release(version=version, **values_at(Release, version))


def _reduced(release: Release) -> tuple[Callable[..., Release], tuple[object]]:
    """A release is pickled and copied by its version, so that a stored one does not depend on the behaviours' names."""
    usual = _resolved(release.version)
    changed = {name: value for name, value in vars(release).items() if value != getattr(usual, name)}
    return (partial(replace, **changed), (usual,)) if changed else (find_release, (release.version,))


copyreg.pickle(Release, _reduced)


@cache
def _published() -> dict[Version, str]:
    return {Version(known): known for known in PUBLISHED}


@dataclass(frozen=True)
class Span:
    """The releases from `since` up to, but without, `before`, for what dates a project or a name."""

    since: str | None = None
    before: str | None = None

    def __contains__(self, release: Release) -> bool:
        return self._holds(release.version)

    def __str__(self) -> str:
        held = [version for version in PUBLISHED if self._holds(version)]
        return held[0] if len(held) == 1 else f"{held[0]} to {held[-1]}"

    def _holds(self, version: str) -> bool:
        at = position(version)
        return (not self.since or opening(self.since) <= at) and (not self.before or at < opening(self.before))


# The last release to export TrainResult, and the one that accepted the most styles of output.
# Nobody asked for its numbers here, so evaluation logs its means.
WHEN_NONE_IS_INSTALLED = replace(_resolved("0.10.0"), logs_last_evaluation_batch=False, shows_bare_forked_name=False)

# How the result core reads an output when the caller names no release.
STANDALONE: OutputStyle = replace(
    _resolved("0.4.9"),
    bar_key="progress_bar",
    aliases="add",
    fork_names=WHEN_NONE_IS_INSTALLED.fork_names,
    forked_name_holds="epoch",
    evaluation_monitor_prefix="",
    callbacks_see="all",
    training_batch_weight="rows",
    evaluation_batch_weight="rows",
)

_installed: Release | None = None


def activate(release: Release | None) -> None:
    global _installed
    _installed = release


def installed_release() -> Release | None:
    return _installed


def active_release() -> Release:
    return _installed or WHEN_NONE_IS_INSTALLED
