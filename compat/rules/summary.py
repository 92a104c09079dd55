"""What a run is told when it ends: the old features that it used, and what deserves a second look."""

from __future__ import annotations

import textwrap
from typing import Literal

from compat.rules.table import Rule

Topic = Literal["difference", "quirk", "uncalled", "unseen", "stack"]
Contents = tuple[set[Rule], list[tuple[Topic, str]]]

_HEADINGS: dict[Topic, str] = {
    "difference": "Where this run differs from the release",
    "quirk": "Quirks of the release that shaped this run",
    "uncalled": "Hooks that nothing called",
    "unseen": "Monitors that never saw their key",
    "stack": "Libraries that may have changed the numbers",
}

_used: set[Rule] = set()
_remarks: dict[tuple[Topic, str], None] = {}


def clear() -> None:
    _used.clear()
    _remarks.clear()


def count_use(rule: Rule) -> None:
    _used.add(rule)


def remark(topic: Topic, text: str) -> None:
    _remarks[topic, text] = None


def contents() -> Contents:
    """For a spawned rank to hand to the process that prints the summary."""
    return set(_used), list(_remarks)


def absorb(contents: Contents) -> None:
    _used.update(contents[0])
    _remarks.update(dict.fromkeys(contents[1]))


def lines() -> list[str]:
    """The summary, which is empty where there is nothing to say."""
    found = []
    if _used:
        rules = ", ".join(f"{rule.code}\N{NO-BREAK SPACE}{rule.name}" for rule in sorted(_used, key=lambda r: r.code))
        found += [
            "Old features used (see `lightning-compat explain CODE`; quiet: PYTHONWARNINGS='ignore:[LC'):",
            *_indented(rules),
        ]
    for topic, heading in _HEADINGS.items():
        texts = [text for each, text in _remarks if each == topic]
        if texts:
            found += [f"{heading}:", *(line for text in texts for line in _indented(text))]
    return found


def _indented(text: str) -> list[str]:
    wrapped = textwrap.wrap(text, 110, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
    return [line.replace("\N{NO-BREAK SPACE}", " ") for line in wrapped]
