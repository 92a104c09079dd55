"""What Lightning 2 has, without importing it. `tests/check/lightning2_table.py` generates the data."""

from __future__ import annotations

import json
from pathlib import Path

from compat.releases import names as old_names

_TABLE = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))


def _sets(part: str) -> dict[str, frozenset[str]]:
    return {key: frozenset(words.split()) for key, words in _TABLE[part].items()}


_MODULES = _sets("modules")  # the old modules that are still there, each with the old names that it still has
HOMES: dict[str, str] = {name: module for module, names in _sets("homes").items() for name in names}
ATTRIBUTES = _sets("attributes")
READ_ONLY = _sets("read_only")
KEYWORDS = _sets("keywords")
# For a class, the arguments that each hook is always given.
HOOKS: dict[str, dict[str, list[str]]] = {
    owner: {name: words.split() for name, words in hooks.items()} for owner, hooks in _TABLE["hooks"].items()
}


def lacks(path: str) -> bool:
    """Whether `path`, below the package, goes through a module or a name that only old releases had."""
    module = ""
    for part in path.split("."):
        inner = f"{module}.{part}".lstrip(".")
        if inner not in _MODULES:
            was_there = old_names.span_of(inner) is not None or old_names.span_of(module, part) is not None
            return was_there and part not in _MODULES[module]
        module = inner
    return False


def lacks_method(name: str) -> bool:
    """Whether it is a method that only the old Trainers had."""
    return old_names.span_of(old_names.TRAINER_METHODS, name) is not None and name not in ATTRIBUTES["Trainer"]
