"""A script's command-line flags, and the values that the project gives them."""

from __future__ import annotations

import ast
from functools import lru_cache
from typing import Any, NamedTuple

from compat.tools.analysis import Function, Project, parameters, scope_of
from compat.tools.analysis.side_files import Values, values_beside
from compat.tools.analysis.syntax import (
    UNKNOWN,
    arguments_of,
    is_nothing,
    is_set,
    last_name,
    literal,
    receiver_of,
    text_of,
)

ADDER = "add_trainer_arguments"  # the helper that takes the place of `Trainer.add_argparse_args`
_SWITCH_DEFAULTS = {"store_true": False, "store_false": True}
_MOST_STEPS = 3  # from one flag to another


class Flag(NamedTuple):
    name: str
    kind: str  # the name of its `type`, or empty
    default: Any
    call: ast.Call


@lru_cache(maxsize=1)
def own_flags(project: Project) -> list[Flag]:
    flags = []
    for call in project.calls("add_argument"):
        options = arguments_of(call)
        spellings = [text for each in call.args if (text := text_of(each))]
        long = next((each for each in spellings if each.startswith("--")), spellings[0] if spellings else "")
        name = text_of(options.get("dest")) or long.lstrip("-").replace("-", "_")
        default = literal(options.get("default"), _SWITCH_DEFAULTS.get(text_of(options.get("action")) or ""))
        flags.append(Flag(name, last_name(options.get("type")), default, call))
    return flags


def trainer_helper_calls(project: Project, name: str) -> list[ast.Call]:
    """Those such as `Trainer.add_argparse_args(parser)`, on Lightning's own class."""
    return [call for call in project.calls(name) if project.lightning_name(receiver_of(call)) == "Trainer"]


def adders_in(project: Project) -> list[ast.Call]:
    """The calls that give a parser the Trainer's flags."""
    return [*trainer_helper_calls(project, "add_argparse_args"), *project.calls(ADDER)]


@lru_cache(maxsize=1)
def flags_in(project: Project) -> list[Flag]:
    """The project's own, and the Trainer's if a parser is given those."""
    flags, release = list(own_flags(project)), project.likely_release
    if release is not None and (adders := adders_in(project)):
        signature, own = release.signatures["Trainer"], {flag.name for flag in flags}
        for name in signature.names:
            if name not in own and (types := release.flag_types.get(name)):
                kind = types[0].__name__ if len(types) == 1 else "mixed"
                flags.append(Flag(name, kind, signature.defaults[name], adders[0]))
    return flags


def flag_behind(project: Project, node: ast.expr) -> Flag | None:
    """The flag that `args.name` looks like, if the project declares it in one way."""
    found = _flags_behind(project, node)
    is_alike = all((each.kind, each.default) == (found[0].kind, found[0].default) for each in found)
    return found[0] if found and is_alike else None


def _flags_behind(project: Project, node: ast.expr) -> list[Flag]:
    value = project.value_of(node)
    return [flag for flag in flags_in(project) if flag.name == value.attr] if isinstance(value, ast.Attribute) else []


def may_be_none(project: Project, node: ast.expr) -> bool:
    """The text shows that it may: it is assigned None, is a flag without a default, or is null in a configuration."""
    return any(map(is_nothing, project.values_of(node))) or any(each is None for each in known_values(project, node))


def known_values(project: Project, node: ast.expr, steps: int = _MOST_STEPS) -> list[Any]:
    """What the project's code, scripts and configurations show `node` to hold. A user may give it other values."""
    found = []
    for value in project.values_of(node):
        if (constant := literal(value)) is not UNKNOWN or not steps:
            found.append(constant)
        elif isinstance(value, ast.BoolOp):
            found += [each for part in value.values for each in known_values(project, part, steps - 1)]
        elif flags := _flags_behind(project, value):
            found += [*(flag.default for flag in flags), *flag_values(project, flags[0].name, steps - 1)]
        elif (key := key_of(value)) and (configured := values_beside(project.sources).keys.get(key)):
            found += [*configured, *flag_values(project, key, steps - 1)]
            defaults = value.args[1:] or [ast.Constant(None)] if isinstance(value, ast.Call) else []
            found += map(literal, defaults)
        elif passed := _passed_for(project, value):
            found += [each for node in passed for each in known_values(project, node, steps - 1)]
        else:
            found.append(UNKNOWN)
    return found


def _passed_for(project: Project, node: ast.expr) -> list[ast.expr]:
    """For a function's parameter: its default, and what the project's calls of that function pass."""
    holder = scope_of(node).holder_of(node.id) if isinstance(node, ast.Name) else None
    if holder is None or not isinstance(node, ast.Name) or not isinstance(function := holder.node, Function):
        return []
    if not all(isinstance(each, ast.arg | ast.expr) for each in holder.bindings[node.id]):
        return []
    names, given = [each.arg for each in parameters(function)], function.args
    defaults = dict(zip(names[::-1], given.defaults[::-1], strict=False))
    defaults |= {x.arg: default for x, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if default}
    calls = [call for call in project.calls(function.name) if project.meaning(call.func) is holder]
    passed = [arguments_of(call, names[names[:1] in (["self"], ["cls"]) :]).get(node.id) for call in calls]
    return [each for each in (defaults.get(node.id), *passed) if each is not None]


def key_of(node: ast.expr) -> str | None:
    """`gpus` of `config.gpus`, `config["gpus"]` and `config.get("gpus")`."""
    if isinstance(node, ast.Call):
        return text_of(node.args[0]) if node.args and last_name(node) == "get" else None
    if isinstance(node, ast.Subscript):
        return text_of(node.slice)
    return node.attr if isinstance(node, ast.Attribute) else None


def flag_values(project: Project, name: str, steps: int = _MOST_STEPS) -> list[Any]:
    """Those that the project gives a flag: in a command line, through `set_defaults`, or by assignment."""
    found = [*values_beside(project.sources).flags.get(name, ()), *_flags_in_texts(project).flags.get(name, ())]
    if any(flag.name == name and flag.kind in ("str", "") for flag in own_flags(project)):  # it gives text
        found = [str(each) if type(each) is int else each for each in found]
    for value in _assigned(project, name):
        found += [UNKNOWN] if value is None else known_values(project, value, steps)
    return found


def _assigned(project: Project, name: str) -> list[ast.expr | None]:
    setters = project.calls("set_defaults", "Namespace")
    found: list[ast.expr | None] = [each.value for call in setters for each in call.keywords if each.arg == name]
    for node in project.attributes(name):
        if is_set(node) and last_name(node.value) != "self":
            statement = project.parent(node)
            found.append(statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None)
    return found


@lru_cache(maxsize=1)
def _flags_in_texts(project: Project) -> Values:
    declared, values = {each for flag in own_flags(project) for each in flag.call.args}, Values()
    helps = {each.value for flag in own_flags(project) for each in flag.call.keywords}
    for node in project.nodes(ast.Constant):
        if type(node.value) is str and "--" in node.value and node not in declared and node not in helps:
            parent = project.parent(node)
            items = parent.elts if isinstance(parent, ast.List | ast.Tuple) else [node]
            follower = (text_of(each) or "$value" for each in items[items.index(node) + 1 :][:1])
            is_open = isinstance(parent, ast.JoinedStr | ast.BinOp)
            values.add_flags(f"{node.value}$value" if is_open else " ".join([node.value, *follower]))
    return values


def is_set_in_code(project: Project, name: str) -> bool:
    """The project gives the flag a value itself."""
    return bool(flag_values(project, name))
