"""Trainers whose arguments only a run can tell: they come from a dict, from flags or from a configuration.

While the fixers run, such a call has a keyword for each setting that may be on, so that every rule can read it like a
call that is written out. A marker, `**_spelled_out_(...)`, holds what is needed to fold those keywords back.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from compat.tools.analysis import Class, Function, Project, Scope, parameters, scope_of
from compat.tools.analysis.dicts import possible_content, written_entries
from compat.tools.analysis.facts.flags import flag_values, key_of, known_values, own_flags
from compat.tools.analysis.side_files import values_beside
from compat.tools.analysis.syntax import UNKNOWN, is_name, is_set, last_name, literal, text_of, uses_of, words_in

MARKER = "_spelled_out_"
# The helpers that turn old arguments into Lightning 2's as the program runs.
TRANSLATOR, DEVICE_TRANSLATOR, CLI_CLASS = "trainer_arguments", "device_arguments", "OldStyleCLI"
TRAINER_CLASS = "ConfiguredTrainer"  # the Trainer that takes the old arguments, for code that is given a class
REFUSALS = "UNSUPPORTED_SETTINGS"
_CARRIERS = ("dict", "Namespace", "SimpleNamespace", "partial", "instantiate", "create", "AttributeDict", "EasyDict")


class Spread(NamedTuple):
    marker: ast.Call
    values: Mapping[str, list[Any]]  # for each added keyword, what the project may give it
    refused: Mapping[str, str]  # the settings that the rules take to be off, and why each has to be
    parts: Mapping[str, ast.expr]  # such as "flags", the parsed command line, or "config", which Hydra builds from


def marker_code(values: Mapping[str, list[Any]], refused: Mapping[str, str], **parts: str) -> str:
    """A value that has no literal becomes `...`."""
    told = {name: [each if _is_literal(each) else ... for each in some] for name, some in values.items()}
    unique = {name: list({repr(each): each for each in some}.values()) for name, some in told.items()}
    text = repr((unique, refused)).replace("Ellipsis", "...")
    coded = text.encode().hex()  # so that no rule takes it for the project's own words
    return f"**{MARKER}({', '.join([repr(coded), *(f'{name}={code}' for name, code in parts.items())])})"


def _is_literal(value: Any) -> bool:
    try:
        return bool(ast.literal_eval(repr(value)) == value)
    except (ValueError, SyntaxError):
        return False


def spread_of(call: ast.Call) -> Spread | None:
    for marker in (each.value for each in call.keywords if each.arg is None):
        if isinstance(marker, ast.Call) and is_name(marker.func, MARKER):
            told, refused = ast.literal_eval(bytes.fromhex(literal(marker.args[0])).decode())
            values = {name: [UNKNOWN if each is ... else each for each in some] for name, some in told.items()}
            return Spread(marker, values, refused, {each.arg or "": each.value for each in marker.keywords})
    return None


def is_untouched(name: str, value: ast.expr) -> bool:
    """It still is what was added for `name`: `args.name` or `options.get("name")`."""
    if isinstance(value, ast.Call):
        return last_name(value) == "get" and bool(value.args) and text_of(value.args[0]) == name
    return isinstance(value, ast.Attribute) and value.attr == name


def mentioned_values(project: Project, name: str) -> list[Any]:
    """Whatever the project may put under that name into a dict, a namespace or a configuration."""
    written = (value for node in _written(project).get(name, ()) for value in known_values(project, node))
    return [
        *written,
        *(flag.default for flag in own_flags(project) if flag.name == name),
        *flag_values(project, name),
        *values_beside(project.sources).keys.get(name, ()),
    ]


@lru_cache(maxsize=1)
def _written(project: Project) -> dict[str, list[ast.expr]]:
    names, found = project.release.signatures["Trainer"].defaults, defaultdict(list)
    for key, value in _entries(project, names):
        if not _is_in_refusals(project, value):
            found[key].append(value)
    return found


def _is_in_refusals(project: Project, value: ast.expr) -> bool:
    """It belongs to the table of the helper that an earlier migration has added."""
    return isinstance(value, ast.Tuple) and REFUSALS in words_in(project.top_statement(value))


def _entries(project: Project, names: Collection[str]) -> Iterator[tuple[str, ast.expr]]:
    for node in project.nodes(ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            yield from ((name, value) for name in _keys(project, key) if name in names)
    for statement in project.nodes(ast.Assign):
        for target in statement.targets:
            if isinstance(target, ast.Subscript):
                yield from ((name, statement.value) for name in _keys(project, target.slice) if name in names)
    for call in project.nodes(ast.Call):
        for keyword in call.keywords:
            if keyword.arg and keyword.arg in names and _passes_on(project, call, keyword.arg):
                yield keyword.arg, keyword.value
    for call in project.calls("setdefault", "setattr", "update"):
        if len(call.args) > 1:
            yield from ((name, call.args[-1]) for name in _keys(project, call.args[-2]) if name in names)
    for cls in project.classes:  # as in a dataclass
        for name, bindings in cls.scope.bindings.items() if cls.role is None else ():
            yield from ((name, each) for each in bindings if name in names and isinstance(each, ast.expr))


def _keys(project: Project, key: ast.expr | None) -> list[str]:
    if isinstance(key, ast.Name | ast.IfExp):
        return [text for each in project.values_of(key) if (text := text_of(each))]
    return [text] if (text := text_of(key)) else []


def _passes_on(project: Project, call: ast.Call, name: str) -> bool:
    """The keyword may end up in a dict."""
    called = project.meaning(call.func)
    if isinstance(called, Scope) and isinstance(called.node, Function):
        function = called.node
        return bool(function.args.kwarg) and all(
            each.arg != name for each in (*parameters(function), *function.args.kwonlyargs)
        )
    if isinstance(called, Class):
        return called.role is None
    return called is None or last_name(call) in _CARRIERS or looks_like_builder(project, call)


def looks_like_builder(project: Project, call: ast.Call) -> bool:
    """As in `trainer = build(config.trainer, logger=logger)`, and `partial(Trainer, gpus=1)`."""
    first = call.args[0] if call.args else None
    if first is None or isinstance(first, ast.Call):
        return False
    is_configuration = (key_of(first) or "").lower() == "trainer" and last_name(getattr(first, "value", None)) != "self"
    targets = getattr(project.parent(call), "targets", ()) if is_configuration else ()
    return any("trainer" in last_name(each).lower() for each in targets) or project.lightning_name(first) == "Trainer"


def sure_keys(project: Project, node: ast.expr) -> set[str]:
    """Those that the dict holds on every path."""
    if (entries := written_entries(node)) is not None:
        inner = (sure_keys(project, each.value) for each in entries if each.is_spread)
        return {each.key for each in entries if each.key}.union(*inner)
    holder = scope_of(node).holder_of(node.id) if isinstance(node, ast.Name) else None
    if holder is None or not isinstance(node, ast.Name) or _may_lose_keys(project, node.id, holder):
        return set()
    starts = [written_entries(each) if isinstance(each, ast.expr) else None for each in holder.bindings[node.id]]
    keys = set.intersection(*({each.key for each in entries or () if each.key} for entries in starts))
    for statement in project.blocks_around(node) if len(starts) == 1 else ():
        if isinstance(statement, ast.Assign) and statement.lineno < node.lineno:
            stores = [each for each in statement.targets if isinstance(each, ast.Subscript)]
            keys |= {key for each in stores if is_name(each.value, node.id) and (key := text_of(each.slice))}
    return keys


def _may_lose_keys(project: Project, name: str, holder: Scope) -> bool:
    parents = (project.parent(use) for use in uses_of(name, holder.node))
    return any(
        last_name(each) in ("pop", "popitem", "clear") or isinstance(getattr(each, "ctx", None), ast.Del)
        for each in parents
    )


def all_entries(project: Project, node: ast.expr) -> dict[str, list[ast.expr]] | None:
    """The values of each key, if the dict is built in plain sight and nothing else can add to it."""
    if not _is_in_sight(project, node, set()):
        return None
    found = defaultdict(list)
    for key, value, _ in possible_content(project, node):
        found[key].append(value)
    return found


def _is_in_sight(project: Project, node: ast.expr, seen: set[str]) -> bool:
    if (entries := written_entries(node)) is not None:
        return all(_is_in_sight(project, each.value, seen) if each.is_spread else each.key for each in entries)
    if isinstance(node, ast.IfExp):
        return _is_in_sight(project, node.body, seen) and _is_in_sight(project, node.orelse, seen)
    if not isinstance(node, ast.Name) or (holder := scope_of(node).holder_of(node.id)) is None:
        return False
    if node.id in seen:
        return True
    seen.add(node.id)
    uses = [each for each in uses_of(node.id, holder.node) if not is_set(each)]
    return all(
        isinstance(each, ast.expr) and _is_in_sight(project, each, seen) for each in holder.bindings[node.id]
    ) and all(_adds_only_in_sight(project, each, holder, seen) for each in uses)


def _adds_only_in_sight(project: Project, use: ast.Name, holder: Scope, seen: set[str]) -> bool:
    parent = project.parent(use)
    if isinstance(parent, ast.Subscript) and parent.value is use:
        is_plain_store = isinstance(project.parent(parent), ast.Assign) and scope_of(use) is holder
        return not is_set(parent) or (is_plain_store and text_of(parent.slice) is not None)
    if isinstance(parent, ast.Attribute) and isinstance(call := project.parent(parent), ast.Call):
        if parent.attr == "update" and scope_of(use) is holder:
            spread = [*call.args, *(each.value for each in call.keywords if each.arg is None)]
            return all(_is_in_sight(project, each, seen) for each in spread)
        return parent.attr in ("get", "items", "keys", "values")
    if isinstance(parent, ast.Call):
        return last_name(parent) in ("print", "dict")
    return isinstance(parent, ast.keyword) and parent.arg is None
