"""How each old release behaved. Versions are compared here and nowhere else."""

from compat.releases.active import activate, active_release, installed_release
from compat.releases.behaviours import OutputStyle, Release
from compat.releases.lookup import Span, UnknownRelease, find_release
from compat.releases.table import RECORDS, STANDALONE

__all__ = [
    "RECORDS",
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
