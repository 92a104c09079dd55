"""How each old release behaved. Other code asks for a behaviour by name, and not for a version."""

from compat.releases.behaviour.outputs import OutputStyle
from compat.releases.release import Release
from compat.releases.versions import (
    STANDALONE,
    Span,
    UnknownRelease,
    activate,
    active_release,
    find_release,
    installed_release,
)

__all__ = [
    "STANDALONE",
    "OutputStyle",
    "Release",
    "Span",
    "UnknownRelease",
    "activate",
    "active_release",
    "find_release",
    "installed_release",
]
