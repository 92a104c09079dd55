"""The entries of a dict, however it is built.

`possible_entries` gives whatever it may hold, which is enough for a finding. `dict_content` tells which keys it must
hold at that point of the code, as a rewrite has to know. Both read the same forms.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from compat.tools.analysis.findings import Node
from compat.tools.analysis.outline import Function, Scope, body_of, scope_of
from compat.tools.analysis.project import Project
from compat.tools.analysis.syntax import (
    CannotRewrite,
    is_name,
    is_nothing,
    is_on_self,
    is_set,
    last_name,
    returns_of,
    text_of,
    uses_of,
)
from compat.tools.analysis.texts import possible_texts

DICT_METHODS = frozenset(dir(dict))
_MOST_STEPS = 6  # of names and helpers that `dict_content` follows
_MOST_DEPTH = 30  # likewise for `possible_entries`


class Entry(NamedTuple):
    key: str | None  # None for one that is computed, or set on some paths only
    value: ast.expr
    place: Node | None = None  # where the key is written. Without it, `value` holds further entries

    @property
    def is_spread(self) -> bool:
        return self.place is None

    @property
    def written_key(self) -> str | None:
        """Its key, also if only some paths set it."""
        if isinstance(self.place, ast.JoinedStr) and len(self.place.values) == 1:  # as in f"loss"
            return text_of(self.place.values[0])
        return self.place.arg if isinstance(self.place, ast.keyword) else text_of(self.place)


class DictContent(NamedTuple):
    entries: tuple[Entry, ...]

    @property
    def keys(self) -> set[str]:
        return {entry.key for entry in self.entries if entry.key is not None}

    @property
    def is_partial(self) -> bool:
        return any(entry.key is None for entry in self.entries)

    def get(self, key: str) -> Entry | None:
        return next((entry for entry in reversed(self.entries) if entry.key == key), None)


def written_entries(node: ast.AST | None) -> list[Entry] | None:
    """Those of `{...}`, `dict(...)` or `OrderedDict(...)`, with each `**` left as it is. None for anything else."""
    if isinstance(node, ast.Dict):
        return [Entry(text_of(key), value, key) for key, value in zip(node.keys, node.values, strict=True)]
    return _arguments(node) if isinstance(node, ast.Call) and last_name(node) in ("dict", "OrderedDict") else None


def keyword_entries(call: ast.Call) -> list[Entry]:
    return [Entry(each.arg, each.value, each if each.arg else None) for each in call.keywords]


def _arguments(call: ast.Call) -> list[Entry]:
    """Those of `dict` or `update`."""
    entries = []
    for first in call.args[:1]:
        is_listed = isinstance(first, ast.List) and len(_pairs(first)) == len(first.elts)
        inner = _pairs(first) if is_listed else written_entries(first)
        entries += [Entry(None, first)] if inner is None else inner
    return entries + keyword_entries(call)


def _pairs(node: ast.AST) -> list[Entry]:
    items = [each.elts for each in getattr(node, "elts", ()) if isinstance(each, ast.Tuple) and len(each.elts) == 2]
    return [Entry(text_of(key), value, key) for key, value in items]


def _added_by(action: ast.AST, name: str) -> list[Entry]:
    """What `name[key] = value`, `name.update(...)` or `name.setdefault(...)` puts in."""
    match action:
        case ast.Assign(targets=targets, value=value):
            keys = [each.slice for each in targets if isinstance(each, ast.Subscript) and is_name(each.value, name)]
            return [Entry(text_of(key), value, key) for key in keys]
        case ast.Call(func=ast.Attribute(value=owner, attr="update")) if is_name(owner, name):
            return _arguments(action)
        case ast.Call(func=ast.Attribute(value=owner, attr="setdefault"), args=[key, value]) if is_name(owner, name):
            return [Entry(text_of(key), value, key)]
    return []


class KnownEntry(NamedTuple):
    key: str
    value: ast.expr
    place: Node  # the key, or for one in another file, the call that leads there


def possible_entries(project: Project, entries: Iterable[Entry], *, computed: bool = False) -> list[KnownEntry]:
    """`entries`, with all that their spreads may hold on any path. Keys that are `computed` count only on request."""
    seen: set[tuple[Scope, str]] = set()

    def expanded(entries: Iterable[Entry], depth: int) -> Iterator[KnownEntry]:
        for entry in entries:
            if entry.place is None and depth < _MOST_DEPTH:
                for inner in expanded(_possible_parts(project, entry.value, seen), depth + 1):
                    is_here = project.source_of(inner.place) is project.source_of(entry.value)
                    yield inner if is_here else inner._replace(place=entry.value)
            elif entry.place is not None and entry.key is not None:
                yield KnownEntry(entry.key, entry.value, entry.place)
            elif entry.place is not None and computed:
                keys = sorted(possible_texts(project, entry.place))
                yield from (KnownEntry(key, entry.value, entry.place) for key in keys)

    return list(expanded(entries, 0))


def possible_content(project: Project, node: ast.expr | None, *, computed: bool = False) -> list[KnownEntry]:
    return [] if node is None else possible_entries(project, [Entry(None, node)], computed=computed)


def _possible_parts(project: Project, node: ast.expr, seen: set[tuple[Scope, str]]) -> list[Entry]:
    if (written := written_entries(node)) is not None:
        return written
    match node:
        case ast.IfExp(body=one, orelse=other) | ast.BinOp(left=one, op=ast.BitOr(), right=other):
            return [Entry(None, one), Entry(None, other)]
        case ast.Call() if last_name(node) == "AttributeDict":
            return _arguments(node)
        case ast.Call() if bodies := [each for each in _callees(project, node) if (each, "return") not in seen]:
            seen.update((body, "return") for body in bodies)
            return [Entry(None, each.value) for body in bodies for each in body.nodes(ast.Return) if each.value]
        case ast.Name(id=name) if (holder := scope_of(node).holder_of(name)) and (holder, name) not in seen:
            seen.add((holder, name))
            scopes = dict.fromkeys((holder, scope_of(node)))
            actions = [each for scope in scopes for kind in (ast.Assign, ast.Call) for each in scope.nodes(kind)]
            values = [Entry(None, each) for each in holder.bindings[name] if isinstance(each, ast.expr)]
            return values + [entry for action in actions for entry in _added_by(action, name)]
    return _pairs(node)


def _callees(project: Project, call: ast.Call) -> list[Scope]:
    body = project.meaning(call.func)
    return list(map(body_of, helpers_of(project, call))) or ([body] if isinstance(body, Scope) else [])


def dict_content(project: Project, node: ast.expr | None, steps: int = _MOST_STEPS) -> DictContent | None:
    """None for what is no dict, as far as can be told."""
    if node is None or not steps:
        return None
    if (written := written_entries(node)) is not None:
        return DictContent(tuple(_expanded(project, written, steps)))
    if isinstance(node, ast.DictComp):
        return DictContent((Entry(None, node.value, node.key),))
    if isinstance(node, ast.Name):
        return _content_of_name(project, node, steps)
    if isinstance(node, ast.IfExp):
        return _common(project, [dict_content(project, each, steps - 1) for each in (node.body, node.orelse)])
    if helper := helper_of(project, node):
        return _common(project, [dict_content(project, each.value, steps - 1) for each in returns_of(helper)])
    return None


def loose_content(project: Project, node: ast.expr | None) -> DictContent | None:
    """As `dict_content`, for a dict that is only read. Of one that cannot be followed, no key is known."""
    try:
        return dict_content(project, node)
    except CannotRewrite:
        return DictContent((Entry(None, ast.Constant(...)),))


def helpers_of(project: Project, node: ast.expr | None) -> list[Function]:
    """The methods that `self.name(...)` may call."""
    if not (isinstance(node, ast.Call) and is_on_self(node.func) and (cls := project.class_of(node))):
        return []
    return cls.definitions(node.func.attr)


def helper_of(project: Project, node: ast.expr | None) -> Function | None:
    """The one method that `self.name(...)` calls."""
    found = helpers_of(project, node)
    return found[0] if len(found) == 1 else None


def nested_keys(project: Project) -> tuple[str, str]:
    """Those under which a returned dict held what goes to the logger, and to the bar."""
    return "log", project.release.bar_key


def _expanded(project: Project, entries: Iterable[Entry], steps: int) -> Iterator[Entry]:
    for entry in entries:
        inner = dict_content(project, entry.value, steps - 1) if entry.is_spread else None
        yield from inner.entries if inner else [entry]


def _common(project: Project, contents: list[DictContent | None]) -> DictContent | None:
    known = [content for content in contents if content is not None]
    if not known:
        return None
    shared = set.intersection(*(content.keys for content in known)) if len(known) == len(contents) else set()
    entries = [entry for content in known for entry in content.entries]
    if len(known) > 1:  # the keys inside one path's `log` say nothing about another's
        entries = [
            each._replace(value=ast.Constant(...)) if each.key in nested_keys(project) else each for each in entries
        ]
    return DictContent(tuple(each if each.key in shared else each._replace(key=None) for each in entries))


def _content_of_name(project: Project, name: ast.Name, steps: int) -> DictContent | None:
    function = project.function_of(name)
    if function is None:
        return None
    certain, line = project.blocks_around(name), project.statement_of(name).lineno
    earlier = sorted((each for each in uses_of(name.id, function) if each.lineno < line), key=lambda each: each.lineno)
    stores = [each for each in earlier if is_set(each)]
    latest = [each for each in stores if project.statement_of(each) in certain][-1:]
    stores = stores[stores.index(latest[0]) :] if latest else stores
    assigned = [project.parent(each) for each in stores]
    values = [each.value if isinstance(each, ast.Assign | ast.AnnAssign) else None for each in assigned]
    content = _common(project, [dict_content(project, value, steps - 1) for value in values if not is_nothing(value)])

    added: list[Entry] = []
    for each in earlier[earlier.index(stores[0]) :] if stores else earlier:
        entries = list(_expanded(project, _added_at(project, each), steps))
        if project.statement_of(each) not in certain or last_name(project.parent(each)) == "setdefault":
            entries = [entry._replace(key=None) for entry in entries]
        added += entries
    if content is None and not any(entry.written_key in nested_keys(project) for entry in added):
        return None
    return DictContent((*(content.entries if content else [Entry(None, name)]), *added))


def _added_at(project: Project, name: ast.Name) -> list[Entry]:
    access = project.parent(name)
    action = project.parent(access)
    if isinstance(action, ast.Call) and action.func is access and last_name(access) == "pop":
        raise CannotRewrite("Keys are taken out of this dict, so what it holds cannot be told. Write it out")
    if is_set(access) or getattr(action, "func", None) is access:
        return _added_by(action, name.id)
    is_nested = isinstance(access, ast.Subscript) and text_of(access.slice) in nested_keys(project)
    if isinstance(access, ast.Subscript) and is_nested and (is_set(action) or last_name(action) == "update"):
        return [Entry(text_of(access.slice), ast.Constant(...), access.slice)]  # its own keys are no longer known
    return []
