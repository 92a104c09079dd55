"""Telling the user whether it mattered that the release was guessed, or taken from a range."""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby

from compat.diagnostics import summary
from compat.launch.install import current_settings
from compat.launch.opening import say
from compat.releases.versions import PUBLISHED

_MOST_REASONS = 6
_PIN = "If you know which release the authors used, pass it with --release, or pin it in requirements.txt."


def closing_lines() -> list[str]:
    """The summary of a run, which ends with the verdict. Details are left out where it would not fit on a screen."""
    for is_brief in False, True:
        verdict = _lines(is_brief=is_brief)
        found = [*summary.lines(summary.SCREEN_LINES - len(verdict)), *verdict]
        if len(found) <= summary.SCREEN_LINES:
            break
    return found


def say_unless_summarised() -> None:
    """Print the verdict as a fit ends if no summary will follow, as in a notebook or under a shell script."""
    if not summary.is_promised() and (lines := _lines()):
        say(lines, sys.stderr)


def _lines(*, is_brief: bool = False) -> list[str]:
    settings, found = current_settings(), summary.differences()
    if settings is None or not settings.fitting or (found is None and not summary.has_happened("call")):
        return []
    others = [version for version in settings.fitting if version != settings.release]
    heading = f"The project fits Lightning {spans(settings.fitting)}. Whether choosing {settings.release} mattered:"
    if not others:
        return [f"No release but {settings.release} fits the project, so the guess did not matter."]
    if found is None:
        sentences = ["This is not known. Only training is compared between releases, and this run trained nothing."]
    else:
        sentences = _sentences(others, found, is_brief=is_brief)
    return [*summary.wrapped(heading), *(line for text in sentences for line in summary.indented(text))]


def _sentences(others: Sequence[str], found: Mapping[str, Collection[str]], *, is_brief: bool) -> list[str]:
    found = {what: held for what, versions in found.items() if (held := set(versions).intersection(others))}
    if not found:
        return [
            "None of them would have trained other weights, or kept another checkpoint as the best. Logs may differ."
        ]
    alike = [version for version in others if not any(version in versions for versions in found.values())]
    if is_brief:
        return [f"{spans(set(others) - set(alike))} may have trained other weights, or kept another checkpoint.", _PIN]
    shown = _most_telling(found)
    grouped: dict[str, list[str]] = {}
    for what in shown:
        grouped.setdefault(spans(found[what]), []).append(what)
    sentences = [f"{releases} may differ in {'; and in '.join(whats)}." for releases, whats in grouped.items()]
    if rest := len(found) - len(shown):
        sentences.append(f"Some of those may differ in {rest} more way{'s' * (rest > 1)}.")
    if alike:
        sentences.append(f"{spans(alike)} would have trained the same weights, and kept the same best checkpoint.")
    return [*sentences, _PIN]


def _most_telling(found: Mapping[str, Collection[str]]) -> list[str]:
    """The first reason of each release, and then the next in order while there is room."""
    first = {version: what for what, versions in reversed(list(found.items())) for version in versions}
    chosen = set(first.values())
    chosen.update([what for what in found if what not in chosen][: max(0, _MOST_REASONS - len(chosen))])
    return [what for what in found if what in chosen]


def spans(versions: Collection[str]) -> str:
    """The versions as ranges, such as "1.2.0 to 1.3.8, 1.4.9 and 1.6.0 to 1.9.5"."""
    runs = [list(run) for is_held, run in groupby(PUBLISHED, versions.__contains__) if is_held]
    *most, last = [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    return f"{', '.join(most)} and {last}" if most else last
