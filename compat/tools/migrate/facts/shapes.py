"""The keys of a dict that a method returns."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from compat.tools.migrate.project import Project
from compat.tools.migrate.syntax import (
    Unsure,
    is_name,
    is_nothing,
    is_on_self,
    last_name,
    parameter_names,
    returns_of,
    text_of,
    uses_of,
    words_in,
)
from compat.tools.outline import Function

_MOST_STEPS = 6
_REDUCERS = frozenset({"mean", "item", "sum", "max", "min", "float", "int", "len", "std", "median", "round"})
_MORE_THAN_ONE = frozenset({"cat", "stack", "concatenate", "tolist", "numpy", "list", "dict", "str", "format"})


@dataclass(frozen=True)
class Entry:
    key: str | None  # None for one that is computed, or set on some paths only
    value: ast.expr
    is_spread: bool = False  # `value` holds further entries


@dataclass(frozen=True)
class Shape:
    entries: tuple[Entry, ...]

    @property
    def keys(self) -> set[str]:
        return {entry.key for entry in self.entries if entry.key is not None}

    @property
    def is_open(self) -> bool:
        return any(entry.key is None for entry in self.entries)

    def get(self, key: str) -> Entry | None:
        return next((entry for entry in reversed(self.entries) if entry.key == key), None)


def written_entries(node: ast.expr) -> list[tuple[ast.expr | str | None, ast.expr]] | None:
    """The keys and values of `{...}`, `dict(...)` or `OrderedDict(...)`. A key of None stands for `**`."""
    if isinstance(node, ast.Dict):
        return list(zip(node.keys, node.values, strict=True))
    if not isinstance(node, ast.Call) or last_name(node) not in ("dict", "OrderedDict"):
        return None
    pairs: list[tuple[ast.expr | str | None, ast.expr]] = []
    for first in node.args[:1]:
        items = first.elts if isinstance(first, ast.List) else [first]
        listed = [(item.elts[0], item.elts[1]) for item in items if isinstance(item, ast.Tuple) and len(item.elts) == 2]
        inner = written_entries(first)
        pairs += inner if inner is not None else listed if len(listed) == len(items) else [(None, first)]
    return pairs + [(keyword.arg, keyword.value) for keyword in node.keywords]


def shape_of(project: Project, node: ast.expr | None, steps: int = _MOST_STEPS) -> Shape | None:
    """None for what is no dict, as far as can be told."""
    if node is None or not steps:
        return None
    if (pairs := written_entries(node)) is not None:
        return Shape(tuple(entry for key, value in pairs for entry in _entries(project, key, value, steps)))
    if isinstance(node, ast.DictComp):
        return Shape((Entry(None, node.value),))
    if isinstance(node, ast.Name):
        return _shape_of_name(project, node, steps)
    if isinstance(node, ast.IfExp):
        return _common(project, [shape_of(project, each, steps - 1) for each in (node.body, node.orelse)])
    if helper := helper_of(project, node):
        return _common(project, [shape_of(project, each.value, steps - 1) for each in returns_of(helper)])
    return None


def helper_of(project: Project, node: ast.expr | None) -> Function | None:
    """The one method that `self.name(...)` calls."""
    if not (isinstance(node, ast.Call) and is_on_self(node.func) and (cls := project.class_of(node))):
        return None
    found = project.methods(node.func.attr, of=cls.family())
    return found[0][1] if len(found) == 1 else None


def final_returns(project: Project, function: Function, steps: int = _MOST_STEPS) -> Iterator[ast.Return]:
    """Its returns, but in place of one that hands on to a helper of its own, the helper's."""
    for each in returns_of(function):
        helper, cls = helper_of(project, each.value), project.class_of(each)
        if (
            helper
            and cls
            and steps
            and all(_is_returned_by(project, use, function) for use in project.references(cls, helper.name))
        ):
            if each is next(other for other in returns_of(function) if helper_of(project, other.value) is helper):
                yield from final_returns(project, helper, steps - 1)
        else:
            yield each


def may_return_nothing(project: Project, step: Function) -> bool:
    """Branches on `optimizer_idx` alone are taken to cover every optimizer."""
    index = parameter_names(step)[2:3] if step.name == "training_step" else []

    def returns(block: list[ast.stmt]) -> bool:
        last = block[-1]
        if isinstance(last, ast.If):
            is_turn = bool(index) and words_in(last.test) == set(index)
            turns = [each for each in block if isinstance(each, ast.If) and is_turn and uses_of(index[0], each.test)]
            is_whole = is_turn and all(returns(each.body) for each in turns)
            return returns(last.body) and (returns(last.orelse) if last.orelse else is_whole)
        if isinstance(last, ast.With | ast.Try):
            return returns(last.body)
        return isinstance(last, ast.Return | ast.Raise)

    return not returns(step.body) or any(is_nothing(each.value) for each in final_returns(project, step))


def _is_returned_by(project: Project, method: ast.Attribute, function: Function) -> bool:
    return isinstance(project.parent(project.parent(method)), ast.Return) and project.function_of(method) is function


def nested_keys(project: Project) -> tuple[str, str]:
    """Those under which a returned dict held what goes to the logger, and to the bar."""
    return "log", project.release.bar_key


def looks_like_number(project: Project, node: ast.expr, steps: int = _MOST_STEPS) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float)
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Div) or all(
            looks_like_number(project, each, steps) for each in (node.left, node.right)
        )
    if isinstance(node, ast.UnaryOp):
        return looks_like_number(project, node.operand, steps)
    if isinstance(node, ast.Call):
        if last_name(node) in _REDUCERS:
            is_method = isinstance(node.func, ast.Attribute) and not project.dotted(node.func)
            return len(node.args) + len(node.keywords) <= (0 if is_method else 1)
        inner = node.args[0] if node.args else getattr(node.func, "value", None)
        keeps_size = last_name(node) in ("tensor", "detach", "cpu", "exp", "sqrt", "clone")
        return keeps_size and inner is not None and looks_like_number(project, inner, steps)
    if isinstance(node, ast.Name) and steps:
        values = [each for each in project.values_of(node) if each is not node]
        return bool(values) and all(looks_like_number(project, each, steps - 1) for each in values)
    return False


def looks_like_loss(project: Project, node: ast.expr) -> bool:
    """It is a tensor, and not a dict that holds one."""
    is_named = "loss" in last_name(node).lower() and not last_name(node).lower().endswith(("losses", "dict"))
    is_torchs = isinstance(node, ast.Call) and project.dotted(node.func).startswith("torch.")
    return is_named or is_torchs or isinstance(node, ast.BinOp | ast.UnaryOp) or looks_like_number(project, node)


def returns_loss(project: Project, node: ast.expr, steps: int = _MOST_STEPS) -> bool:
    """As `looks_like_loss`, through names and the module's helpers."""
    helper = helper_of(project, node)
    sources = [each.value for each in returns_of(helper)] if helper else project.values_of(node)
    return looks_like_loss(project, node) or (
        bool(steps and sources)
        and all(each is not None and each is not node and returns_loss(project, each, steps - 1) for each in sources)
    )


def looks_like_collection(project: Project, node: ast.expr) -> bool:
    value = project.value_of(node)
    kinds = ast.List | ast.ListComp | ast.Dict | ast.DictComp | ast.Tuple | ast.JoinedStr
    is_built = isinstance(value, ast.Call) and last_name(value) in _MORE_THAN_ONE
    return isinstance(value, kinds) or text_of(value) is not None or is_built


def _entries(project: Project, key: ast.expr | str | None, value: ast.expr, steps: int) -> tuple[Entry, ...]:
    if key is not None:
        return (Entry(key if isinstance(key, str) else text_of(key), value),)
    inner = shape_of(project, value, steps - 1)
    return (Entry(None, value, is_spread=True),) if inner is None else inner.entries


def _common(project: Project, shapes: list[Shape | None]) -> Shape | None:
    known = [shape for shape in shapes if shape is not None]
    if not known:
        return None
    shared = set.intersection(*(shape.keys for shape in known)) if len(known) == len(shapes) else set()
    if any(key in shape.keys - shared for shape in known for key in nested_keys(project)):
        raise Unsure("Only some paths give this dict a `log` or `progress_bar`. Call self.log_dict on each of them")
    entries = [entry for shape in known for entry in shape.entries]
    if len(known) > 1:  # the keys inside one path's `log` say nothing about another's
        entries = [Entry(each.key, ast.Constant(...)) if each.key in nested_keys(project) else each for each in entries]
    return Shape(tuple(each if each.key in shared else Entry(None, each.value, each.is_spread) for each in entries))


def _shape_of_name(project: Project, name: ast.Name, steps: int) -> Shape | None:
    function = project.function_of(name)
    if function is None:
        return None
    use = project.statement_of(name)
    blocks = [project.block_of(each) for each in (use, *project.ancestors(use)) if isinstance(each, ast.stmt)]
    certain = {statement for block in blocks for statement in block}  # what has run whenever `use` does

    earlier = sorted(
        (each for each in uses_of(name.id, function) if each.lineno < use.lineno), key=lambda each: each.lineno
    )
    stores = [each for each in earlier if isinstance(each.ctx, ast.Store)]
    latest = [each for each in stores if project.statement_of(each) in certain][-1:]
    stores = stores[stores.index(latest[0]) :] if latest else stores
    assigned = [project.parent(each) for each in stores]
    values = [each.value if isinstance(each, ast.Assign | ast.AnnAssign) else None for each in assigned]
    shape = _common(project, [shape_of(project, value, steps - 1) for value in values if not is_nothing(value)])

    added: list[Entry] = []
    for each in earlier[earlier.index(stores[0]) :] if stores else earlier:
        entries = _added_by(project, each, steps)
        if project.statement_of(each) not in certain:
            if any(entry.key in nested_keys(project) for entry in entries):
                raise Unsure("Only some paths give this dict a `log` or `progress_bar`. Call self.log_dict there")
            entries = [Entry(None, entry.value, entry.is_spread) for entry in entries]
        added += entries
    if shape is None and not any(entry.key in nested_keys(project) for entry in added):
        return None
    return Shape((*(shape.entries if shape else [Entry(None, name, is_spread=True)]), *added))


def _added_by(project: Project, name: ast.Name, steps: int) -> list[Entry]:
    """What `name[key] = value` or `name.update(...)` puts in."""
    access = project.parent(name)
    action = project.parent(access)
    if isinstance(access, ast.Subscript) and is_name(access.value, name.id):
        if isinstance(action, ast.Assign) and access in action.targets:
            return [Entry(text_of(access.slice), action.value)]
        if text_of(access.slice) in nested_keys(project) and _is_changed(project, access):
            return [Entry(text_of(access.slice), ast.Constant(...))]
    if isinstance(access, ast.Attribute) and access.attr in ("update", "setdefault") and isinstance(action, ast.Call):
        pairs = [*((None, each) for each in action.args), *((each.arg, each.value) for each in action.keywords)]
        return [entry for key, value in pairs for entry in _entries(project, key, value, steps)]
    if isinstance(access, ast.Attribute) and access.attr == "pop" and isinstance(action, ast.Call):
        raise Unsure("Keys are taken out of this dict before it is returned. Log its values with self.log")
    return []


def _is_changed(project: Project, inner: ast.Subscript) -> bool:
    outer = project.parent(inner)
    return isinstance(getattr(outer, "ctx", None), ast.Store) or last_name(outer) == "update"
