"""Telling the user when a library that the project uses gives other numbers than the project's own version did."""

from __future__ import annotations

import linecache
import re
import sys
from collections.abc import Iterator
from functools import cache

from compat.diagnostics import summary
from compat.diagnostics.console import above_bars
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
_loaded_version = cache(installed_version)  # each run of a Trainer asks, and a loaded library stays as it is


def mention_changed_numbers(*, at_once: bool) -> None:
    """Put in the summary each library in use that gives other numbers than the project's own version of it.

    `at_once` also says so now, before hours are spent on training. The details wait for the summary, if there is one.
    """
    settings = current_settings()
    if settings is None or not settings.drift:
        return
    summarised = summary.contents()[1]
    news = {name: text for name, text in _changed_numbers(settings.release) if ("stack", text) not in summarised}
    if not news:
        return
    if at_once:
        details = [] if summary.is_promised() else [line for text in news.values() for line in summary.indented(text)]
        headline = f"these libraries are newer than the project, and may change its numbers: {', '.join(news)}."
        with above_bars():
            say([headline, *details, *summary.indented(_way_out())], sys.stderr)
    for text in news.values():
        summary.add_to_summary("stack", text)
    summary.end_topic_with("stack", _way_out())


def _changed_numbers(release: str) -> Iterator[tuple[str, str]]:
    """Each such library with its version, and a sentence on what has changed in it."""
    known, own_code = {change.library for change in CHANGES}, cache(_own_code)
    for module, library in DISTRIBUTION_OF.items():
        if library in known and module in sys.modules and (installed := _loaded_version(library)):
            changes = changes_since_the_project(library, installed, find_release(release))
            if changes and (module not in _LOADED_ANYWAY or _is_imported(module, own_code())):
                effects = "; ".join(f"since {change.since}, {change.effect}" for change in changes)
                yield f"{library} {installed}", f"{library} {installed}: {effects}."


def _way_out() -> str:
    if is_in_an_environment():
        return "`setup` found no older versions for this Python. Python 3.10 and 3.11 can install the oldest."
    return "Run `lightning-compat setup` to install the versions that the project was written for."


def _own_code() -> list[str]:
    """The text of the project's loaded files, and of the notebook's cells that have run."""
    files = {getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values())}
    own = (file for file in files if isinstance(file, str) and file.endswith(".py") and is_own_file(file))
    cells = vars(sys.modules["__main__"]).get("_ih", ())  # IPython's name for them
    return [*("".join(linecache.getlines(file)) for file in own), *cells]


def _is_imported(module: str, texts: list[str]) -> bool:
    statement = re.compile(rf"^\s*(from\s+|import\s+([\w. ]+,\s*)*){module}\b", re.MULTILINE)
    return any(map(statement.search, texts))
