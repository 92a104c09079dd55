"""What a step or a hook returns."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.tools.analysis import Function, Project
from compat.tools.analysis.dicts import helper_of, helpers_of
from compat.tools.analysis.syntax import (
    is_nothing,
    last_name,
    parameter_names,
    returns_nothing,
    returns_of,
    text_of,
    uses_of,
    words_in,
)

_MOST_STEPS = 6
_REDUCERS = frozenset({"mean", "item", "sum", "max", "min", "float", "int", "len", "std", "median", "round"})
_MORE_THAN_ONE = frozenset({"cat", "stack", "concatenate", "tolist", "numpy", "list", "dict", "str", "format"})


def final_returns(project: Project, function: Function, steps: int = _MOST_STEPS) -> Iterator[ast.Return]:
    """Its returns, but in place of one that hands on to a helper of its own, the helper's."""
    cls, followed = project.class_of(function), set()
    for each in returns_of(function):
        helper = helper_of(project, each.value) if steps else None
        uses = project.references(cls, helper.name) if cls and helper else []
        if helper is None or not all(project.is_returned(use) and project.function_of(use) is function for use in uses):
            yield each
        elif helper not in followed:
            followed.add(helper)
            yield from final_returns(project, helper, steps - 1)


def gives_nothing(project: Project, value: ast.expr | None) -> bool:
    """It is None, or the call of a helper that returns nothing, whichever class defines that."""
    helpers = helpers_of(project, value)
    return all(map(returns_nothing, helpers)) if helpers else is_nothing(value)


def builds_result(project: Project, value: ast.expr | None) -> bool:
    """It may be a `TrainResult` or an `EvalResult`."""
    calls = [each for each in project.values_of(value) if isinstance(each, ast.Call)] if value else []
    return any(project.lightning_name(call.func).endswith("Result") for call in calls)


def may_return_nothing(project: Project, step: Function) -> bool:
    returns = final_returns(project, step)
    return can_run_off_its_end(step) or any(is_nothing(each.value) for each in returns)


def can_run_off_its_end(step: Function) -> bool:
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

    return not returns(step.body)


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
    maker = value if isinstance(value, ast.Call) else None
    is_built = maker is not None and (
        last_name(maker) in _MORE_THAN_ONE or project.dotted(maker.func).startswith("wandb.")
    )
    return isinstance(value, kinds) or text_of(value) is not None or is_built
