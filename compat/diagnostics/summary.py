"""The summary that ends a run: the old features that it used, and what may have affected its numbers."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterable, Mapping
from typing import Literal

from compat.diagnostics.codes import Rule
from compat.diagnostics.places import Place

Topic = Literal["difference", "quirk", "uncalled", "unseen", "stack"]
Event = Literal["call", "weighed fit", "integer division"]
Contents = tuple[dict[Rule, tuple[str, Place]], list[tuple[Topic, str]], set[Event], dict[str, set[str]]]

SCREEN_LINES = 22  # A screen has 24 lines, of which the title and the shell's prompt take two.
_WIDEST = 110
_HEADINGS: dict[Topic, str] = {
    "difference": "Where this run differs from the original Lightning release",
    "quirk": "Surprising behaviour of the original Lightning release, which this run kept",
    "uncalled": "Methods that look like hooks, but were never called",
    "unseen": "Callbacks that never saw the metric that they monitor",
    "stack": "Newer libraries that may have changed the numbers",
}
_ALSO_WARNED = ("difference", "uncalled", "unseen")

_used: dict[Rule, tuple[str, Place]] = {}  # what was first found for each rule, and where
_remarks: dict[tuple[Topic, str], None] = {}
_events: set[Event] = set()
_differences: dict[str, set[str]] = {}  # each way in which training may have differed, and in which releases
_is_promised = False


def clear() -> None:
    _used.clear()
    _remarks.clear()
    _events.clear()
    _differences.clear()


def promise() -> None:
    """Record that this process will print the summary as it ends."""
    global _is_promised
    _is_promised = True


def is_promised() -> bool:
    return _is_promised


def count_use(rule: Rule, finding: str, place: Place) -> None:
    _used.setdefault(rule, (finding, place))


def add_to_summary(topic: Topic, text: str) -> None:
    _remarks[topic, text] = None


def end_topic_with(topic: Topic, text: str) -> None:
    """Add `text`, or move it behind the remarks that were added since."""
    _remarks.pop((topic, text), None)
    add_to_summary(topic, text)


def note_event(event: Event) -> None:
    _events.add(event)


def has_happened(event: Event) -> bool:
    return event in _events


def count_differences(found: Mapping[str, Iterable[str]]) -> None:
    """Record in which ways other releases may have differed, for one fit on a guessed release."""
    _events.add("weighed fit")
    for what, versions in found.items():
        _differences.setdefault(what, set()).update(versions)


def differences() -> dict[str, set[str]] | None:
    """The recorded differences, or None if no fit was compared with other releases."""
    return dict(_differences) if "weighed fit" in _events else None


def contents() -> Contents:
    """Everything recorded so far, which a spawned rank hands to the process that prints the summary."""
    return dict(_used), list(_remarks), set(_events), dict(_differences)


def absorb(contents: Contents) -> None:
    _used.update(contents[0] | _used)
    _remarks.update(dict.fromkeys(contents[1]))
    _events.update(contents[2])
    if "weighed fit" in contents[2]:
        count_differences(contents[3])


def lines(room: int = SCREEN_LINES) -> list[str]:
    """The summary, in its fullest form that fits in `room` lines. It is empty if there is nothing to say."""
    for brevity in range(3):
        found = [*_old_code(is_brief=brevity > 0), *_remark_lines(is_brief=brevity > 1)]
        if len(found) <= room:
            break
    return found


def _old_code(*, is_brief: bool) -> list[str]:
    if not _used:
        return []
    rules = sorted(_used, key=lambda rule: rule.code)
    if is_brief:
        texts = [", ".join(f"{rule.code}\N{NO-BREAK SPACE}{rule.name}" for rule in rules)]
    else:
        texts = [f"{rule.code} {_short(_used[rule][1])}: {_used[rule][0]}." for rule in rules]
    return _section("Old code that works here but not on Lightning 2 (see `lightning-compat explain CODE`)", texts)


def _short(place: Place) -> str:
    return f"{os.path.basename(place[0])}:{place[1]}"


def _remark_lines(*, is_brief: bool) -> list[str]:
    found = []
    for topic, heading in _HEADINGS.items():
        texts = [text for each, text in _remarks if each == topic]
        if is_brief and topic in _ALSO_WARNED and len(texts) > 2:
            texts[1:] = [f"There are {len(texts) - 1} more. See the warnings above."]
        if texts:
            found += _section(heading, texts)
    return found


def _section(heading: str, texts: Iterable[str]) -> list[str]:
    return [*wrapped(f"{heading}:"), *(line for text in texts for line in indented(text))]


def indented(text: str) -> list[str]:
    return wrapped(text, "  ")


def wrapped(text: str, indent: str = "") -> list[str]:
    found = textwrap.wrap(text, _width(), initial_indent=indent, subsequent_indent=indent * 2, break_on_hyphens=False)
    return [line.replace("\N{NO-BREAK SPACE}", " ") for line in found]


def _width() -> int:
    try:
        columns = os.get_terminal_size(2).columns
    except OSError:  # Standard error is not a terminal.
        columns = 0
    return min(columns or _WIDEST, _WIDEST)
