"""What `migrate` says about a plan: each message once, with all the places to which it applies."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

from compat.io.paths import shown
from compat.tools.analysis import Source
from compat.tools.analysis.sources import Problem
from compat.tools.editing.job import DIFFERENCE, NOTE, SEEN, Todo
from compat.tools.migrate import Plan
from compat.tools.output import counted

NEW_REQUIREMENT = "`lightning>=2.6`"

_MOST_PLACES = 8  # of a note. Each place of a TODO is listed
_HEADINGS = {
    NOTE: "Good to know:",
    DIFFERENCE: "What now behaves otherwise, because --idiomatic left out the code that would have kept it:",
    SEEN: "Rewrites that rely on the run. Check them if you also use other flags or other data:",
}


def say(text: str) -> None:
    encoding = sys.stderr.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=sys.stderr)


def place(source: Source, line: int) -> str:
    cell, line = source.locate(line)
    return f"{shown(source.path)}{'' if cell is None else f':cell {cell}'}:{line}"


def tell_remarks(remarks: Sequence[Todo]) -> None:
    for kind, heading in _HEADINGS.items():
        _tell_group(heading, (each for each in remarks if each.code == kind), _MOST_PLACES)


def tell_todos(todos: Sequence[Todo]) -> None:
    _tell_group("Left for you:", todos, len(todos))


def tell_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(f"error: {shown(problem.path)}: {problem.message}")


def tell_outcome(result: Plan, has_problems: bool, *, is_written: bool, is_proved: bool) -> None:
    changed = len(result.changes) + len(result.created)
    verb = "changed" if is_written else "would change"
    say(f"{counted(changed, 'file')} {verb}, {counted(len(result.left), 'TODO')} left.")
    if result.changes and not is_written:
        advice = " Add `--prove -- train.py ARGS` too, and they change only if the new code trains the same."
        say("Add --write to change them." + advice * (result.is_switched and not is_proved))
    elif not result.is_switched and (result.left or has_problems):
        say(
            "The code still imports pytorch_lightning, and runs with `lightning-compat run`. Do what each TODO says "
            "and migrate again, or add --force-switch to move to Lightning 2 with the TODOs left in."
        )
    elif not result.is_switched:
        say("The code still runs with `lightning-compat run`. Migrate without --select to switch to Lightning 2.")
    elif result.changes and not result.left and not has_problems:
        say(f"The code now needs {NEW_REQUIREMENT} in place of pytorch-lightning and lightning-compat.")
        if not is_proved:
            say(
                "The new code has not been run, and its text cannot show every difference. To check that it trains "
                "the same, restore the old files and migrate with `--prove -- train.py ARGS`."
            )


def _tell_group(heading: str, entries: Iterable[Todo], most_places: int) -> None:
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for each in entries:
        label = "" if each.code in _HEADINGS else f"{each.code} "
        places[label + each.message][place(each.source, each.line)] = None
    if not places:
        return
    say(heading)
    for message, (first, *others) in places.items():
        say(f"  {first}: {message}")
        if others:
            more = len(others) - most_places
            say(f"      Also at {', '.join(others[:most_places])}{f' and {more} more places' * (more > 0)}.")
    say("")
