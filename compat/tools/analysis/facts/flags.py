"""A script's own command-line flags."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from typing import Any, NamedTuple

from compat.tools.analysis import Project
from compat.tools.analysis.syntax import arguments_of, is_nothing, is_set, last_name, literal, text_of

_SWITCH_DEFAULTS = {"store_true": False, "store_false": True}


class Flag(NamedTuple):
    name: str
    kind: str  # the name of its `type`, or empty
    default: Any
    call: ast.Call


@lru_cache(maxsize=1)
def flags_in(project: Project) -> list[Flag]:
    flags = []
    for call in project.calls("add_argument"):
        options = arguments_of(call)
        spellings = [text for each in call.args if (text := text_of(each))]
        long = next((each for each in spellings if each.startswith("--")), spellings[0] if spellings else "")
        name = text_of(options.get("dest")) or long.lstrip("-").replace("-", "_")
        default = literal(options.get("default"), _SWITCH_DEFAULTS.get(text_of(options.get("action")) or ""))
        flags.append(Flag(name, last_name(options.get("type")), default, call))
    return flags


def flag_behind(project: Project, node: ast.expr) -> Flag | None:
    """The flag that `args.name` looks like, if the project declares it in one way."""
    value = project.value_of(node)
    found = [flag for flag in flags_in(project) if isinstance(value, ast.Attribute) and flag.name == value.attr]
    is_alike = all((each.kind, each.default) == (found[0].kind, found[0].default) for each in found)
    return found[0] if found and is_alike else None


def may_be_none(project: Project, node: ast.expr) -> bool:
    """The text shows that it may: it is assigned None, or is a flag without a default."""
    flag = flag_behind(project, node)
    return any(map(is_nothing, project.values_of(node))) or (flag is not None and flag.default is None)


@lru_cache(maxsize=1)
def _flags_in_texts(project: Project) -> set[str]:
    declared = {each for flag in flags_in(project) for each in flag.call.args}
    texts = (text_of(node) or "" for node in project.nodes(ast.Constant) if node not in declared)
    return {name for text in texts if "--" in text for name in re.findall(r"--(\w+)", text)}


def is_set_in_code(project: Project, name: str) -> bool:
    """The program gives the flag a value itself: in a command line, through `set_defaults`, or by assignment."""
    setters = project.calls("set_defaults", "Namespace")
    return (
        name in _flags_in_texts(project)
        or any(each.arg == name for call in setters for each in call.keywords)
        or any(is_set(each) and last_name(each.value) != "self" for each in project.attributes(name))
    )
