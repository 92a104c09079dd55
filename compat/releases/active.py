"""The release that this process imitates."""

from __future__ import annotations

from compat.releases.behaviours import Release
from compat.releases.table import WHEN_NONE_IS_INSTALLED

_installed: Release | None = None


def activate(release: Release | None) -> None:
    global _installed
    _installed = release


def installed_release() -> Release | None:
    return _installed


def active_release() -> Release:
    return _installed or WHEN_NONE_IS_INSTALLED
