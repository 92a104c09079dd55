"""What a run is told when it ends: the old features that it used, and what deserves a second look."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping
from typing import Literal

from compat.diagnostics.codes import Rule

Topic = Literal["difference", "quirk", "uncalled", "unseen", "stack"]
Event = Literal["call", "weighed fit", "integer division"]
Contents = tuple[set[Rule], list[tuple[Topic, str]], set[Event], dict[str, set[str]]]

_HEADINGS: dict[Topic, str] = {
    "difference": "Where this run differs from the release",
    "quirk": "Quirks of the release that shaped this run",
    "uncalled": "Hooks that nothing called",
    "unseen": "Monitors that never saw their key",
    "stack": "Libraries that may have changed the numbers",
}

_used: set[Rule] = set()
_remarks: dict[tuple[Topic, str], None] = {}
_events: set[Event] = set()
_differences: dict[str, set[str]] = {}  # in what other releases may have trained differently, and which of them
_is_promised = False


def clear() -> None:
    _used.clear()
    _remarks.clear()
    _events.clear()
    _differences.clear()


def promise() -> None:
    """Say that this process will print the summary as it ends."""
    global _is_promised
    _is_promised = True


def is_promised() -> bool:
    return _is_promised


def count_use(rule: Rule) -> None:
    _used.add(rule)


def add_to_summary(topic: Topic, text: str) -> None:
    _remarks[topic, text] = None


def note_event(event: Event) -> None:
    _events.add(event)


def has_happened(event: Event) -> bool:
    return event in _events


def count_differences(found: Mapping[str, Iterable[str]]) -> None:
    """Take in what one fit on a guessed release came to."""
    _events.add("weighed fit")
    for what, versions in found.items():
        _differences.setdefault(what, set()).update(versions)


def differences() -> dict[str, set[str]] | None:
    """None if no fit was weighed."""
    return dict(_differences) if "weighed fit" in _events else None


def contents() -> Contents:
    """For a spawned rank to hand to the process that prints the summary."""
    return set(_used), list(_remarks), set(_events), dict(_differences)


def absorb(contents: Contents) -> None:
    _used.update(contents[0])
    _remarks.update(dict.fromkeys(contents[1]))
    _events.update(contents[2])
    if "weighed fit" in contents[2]:
        count_differences(contents[3])


def lines() -> list[str]:
    """The summary, which is empty where there is nothing to say."""
    found = []
    if _used:
        rules = ", ".join(f"{rule.code}\N{NO-BREAK SPACE}{rule.name}" for rule in sorted(_used, key=lambda r: r.code))
        found += [
            "Old features used (see `lightning-compat explain CODE`; quiet: PYTHONWARNINGS='ignore:[LC'):",
            *indented(rules),
        ]
    for topic, heading in _HEADINGS.items():
        texts = [text for each, text in _remarks if each == topic]
        if texts:
            found += [f"{heading}:", *(line for text in texts for line in indented(text))]
    return found


def indented(text: str) -> list[str]:
    wrapped = textwrap.wrap(text, 110, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
    return [line.replace("\N{NO-BREAK SPACE}", " ") for line in wrapped]
