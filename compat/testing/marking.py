"""Reading the `compat_release` marker: from a collected test, and from a file that has yet to be imported."""

from __future__ import annotations

import ast
from pathlib import Path
from typing import Any

import pytest

from compat.releases import UnknownRelease, find_release
from compat.testing.imports import syntax_of

MARKER = "compat_release"

_OPTIONS = (
    "strict",
    "trust_checkpoints",
    "drift",
    "torch",
    "accelerator",
    "devices",
    "precision",
    "plain_ddp",
    "local_loggers",
)


def releases_of(mark: pytest.Mark) -> list[str]:
    """Raises a ValueError that says what is wrong with the marker."""
    if not mark.args or not all(isinstance(each, str) for each in mark.args):
        raise ValueError(f'name each release in quotes, as in {MARKER}("0.9.0", "0.10.0"); got {mark.args!r}')
    if unknown := mark.kwargs.keys() - set(_OPTIONS):
        raise ValueError(f"there is no option {min(unknown)!r}; the options are {', '.join(_OPTIONS)}")
    return list(dict.fromkeys(find_release(each).version for each in mark.args))


def first_release_in(file: Path) -> str | None:
    """The first release that a marker in `file` names, directly or through a constant of the file."""
    tree = syntax_of(file)
    constants = {
        target.id: node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == MARKER]
    for call in sorted(calls, key=lambda call: call.lineno):
        named: list[Any] = [constants.get(getattr(node, "id", ""), node) for arg in call.args for node in ast.walk(arg)]
        for node in (inner for each in named for inner in ast.walk(each)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                try:
                    return find_release(node.value).version
                except UnknownRelease:  # reported once the test is collected
                    continue
    return None
