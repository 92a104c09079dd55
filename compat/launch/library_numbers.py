"""Telling the user when a library that the project uses gives other numbers than the project's own version did."""

from __future__ import annotations

import linecache
import re
import sys
from collections.abc import Iterator

from compat.diagnostics import summary
from compat.drift.callers import is_own_file
from compat.environment.catalogue import DISTRIBUTION_OF
from compat.environment.folder import is_in_an_environment
from compat.environment.installed import installed_version
from compat.launch.install import current_settings
from compat.launch.opening import say
from compat.releases import find_release
from compat.releases.libraries.changed_numbers import CHANGES, changes_since_the_project

# Lightning and torchmetrics import these wherever they are installed, so being loaded is no sign of use.
_LOADED_ANYWAY = ("librosa", "numpy", "pandas", "scipy", "sklearn", "transformers")


def mention_changed_numbers(*, at_once: bool) -> None:
    """Put in the summary each library in use that gives other numbers than the project's own version of it."""
    settings = current_settings()
    if settings is None or not settings.drift:
        return
    summarised = summary.contents()[1]
    for text in _changed_numbers(settings.release):
        if at_once and ("stack", text) not in summarised:
            say([f"the numbers may not be the project's. {text}"], sys.stderr)
        summary.add_to_summary("stack", text)


def _changed_numbers(release: str) -> Iterator[str]:
    known = {change.library for change in CHANGES}
    for module, library in DISTRIBUTION_OF.items():
        if library in known and module in sys.modules and (installed := installed_version(library)):
            changes = changes_since_the_project(library, installed, find_release(release))
            if changes and (module not in _LOADED_ANYWAY or _is_imported_by_project(module)):
                effects = "; ".join(f"from {change.since}, {change.effect}" for change in changes)
                yield f"It runs on {library} {installed}: {effects}. {_way_out()}"


def _way_out() -> str:
    if is_in_an_environment():
        return "No earlier one fits on this Python; Python 3.10 and 3.11 have the oldest."
    return "`lightning-compat setup` installs the one of the project's time."


def _is_imported_by_project(module: str) -> bool:
    """By the text of its files, and for a notebook by its names."""
    statement = re.compile(rf"^\s*(from\s+|import\s+([\w. ]+,\s*)*){module}\b", re.MULTILINE)
    files = {getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values())}
    own = (file for file in files if isinstance(file, str) and file.endswith(".py") and is_own_file(file))
    if any(statement.search("".join(linecache.getlines(file))) for file in own):
        return True
    main = vars(sys.modules["__main__"])
    return any(statement.search(cell) for cell in main.get("_ih", ()))  # IPython's list of the cells that have run
