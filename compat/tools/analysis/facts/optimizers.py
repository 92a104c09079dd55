"""What `configure_optimizers` returns."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any, NamedTuple

from compat.tools.analysis import Class, Project, body_of, parameters
from compat.tools.analysis.dicts import loose_content
from compat.tools.analysis.facts.returns import final_returns
from compat.tools.analysis.syntax import (
    is_nothing,
    is_on_self,
    is_set,
    last_name,
    literal,
    parameter_names,
    texts_in,
    uses_of,
    within,
    words_in,
)

PLATEAU = "ReduceLROnPlateau"


RATE_READERS = frozenset({"param_groups", "get_lr", "get_last_lr"})


class Scheduler(NamedTuple):
    node: ast.expr  # as it stands in what is returned
    kinds: frozenset[str]  # the names of the classes that it may be; "" for one that cannot be told
    options: dict[str, ast.expr] | None  # None where it is not in a dict of its own
    monitor_beside: ast.expr | None = None

    def option(self, name: str, default: object) -> Any:
        return literal((self.options or {}).get(name), default)


@dataclass(frozen=True)
class Optimizers:
    count: int | None
    schedulers: tuple[Scheduler, ...] | None  # None where they cannot be told


def returned_optimizers(project: Project, cls: Class) -> list[Optimizers]:
    """One for each `return`."""
    returns = [each for hook in cls.definitions("configure_optimizers") for each in final_returns(project, hook)]
    return [_read(project, value) for each in returns if each.value for value in _branches(project, each.value)]


def has_several_optimizers(project: Project, cls: Class) -> bool:
    """Where they cannot be counted, a `training_step` that needs their index tells."""
    counts = {each.count for each in returned_optimizers(project, cls)}
    if counts and None not in counts:
        return counts != {1}
    steps = [step for step in cls.definitions("training_step") if not step.args.defaults]
    return any(name != "hiddens" for step in steps for name in parameter_names(step)[2:3])


def has_optimizer_loop(project: Project, cls: Class) -> bool:
    """The Trainer calls `training_step` once for each of several optimizers."""
    return has_several_optimizers(project, cls) and not is_manual(cls)


def may_step_several_times(cls: Class) -> bool:
    """In one batch, by the look of `training_step`: for several optimizers, or for the splits of a sequence."""
    found = cls.method("training_step")
    if found is None:
        return False
    if any(each.arg in ("optimizer_idx", "hiddens") for each in parameters(found[1])):
        return True
    scope = body_of(found[1])
    several = [each.value for each in scope.nodes(ast.Assign) if isinstance(each.targets[0], ast.Tuple)]
    several += [each.iter for each in scope.nodes(ast.For)] + [each.value for each in scope.nodes(ast.Subscript)]
    return any(isinstance(each, ast.Call) and last_name(each) == "optimizers" for each in several)


def optimizer_count(project: Project, cls: Class) -> int | None:
    counts = {each.count for each in returned_optimizers(project, cls)}
    return counts.pop() if len(counts) == 1 else None


def is_manual(cls: Class) -> bool:
    """It may turn `automatic_optimization` off."""
    name = "automatic_optimization"
    values = [*(value for value, _ in cls.assignments(name)), *cls.bindings(name)]
    return any(not isinstance(each, ast.expr) or literal(each) is not True for each in values)


def scheduler_intervals(project: Project, cls: Class) -> set[str]:
    """Those at which a scheduler may be stepped."""
    intervals = set()
    for each in returned_optimizers(project, cls):
        if each.schedulers is None:
            by_step = any("step" in texts_in(function) for function in cls.reached_from("configure_optimizers"))
            intervals |= {"epoch", "step"} if by_step else {"epoch"}
        for scheduler in each.schedulers or ():
            interval = scheduler.option("interval", "epoch")
            intervals |= {interval} if isinstance(interval, str) else {"epoch", "step"}
    return intervals


def optimizes_everything(cls: Class) -> bool:
    """Its optimizer is built from `self.parameters()`, and from no part's."""
    functions = list(cls.reached_from("configure_optimizers"))
    sources = [each for f in functions for each in within(f, ast.Attribute) if each.attr.endswith("parameters")]
    is_filtered = any(
        each.ifs and "requires_grad" not in words_in(each) for f in functions for each in within(f, ast.comprehension)
    )
    return bool(sources) and all(map(is_on_self, sources)) and not is_filtered


def _branches(project: Project, node: ast.expr) -> list[ast.expr]:
    """What it may hold. A list or a dict that changes after it is written out has to be read through its name."""
    is_edited = any(is_set(each) or last_name(each) in ("update", "setdefault", "pop") for each in _uses(project, node))
    return (
        [node] if _is_grown(project, node) or (is_edited and loose_content(project, node)) else project.values_of(node)
    )


def _uses(project: Project, node: ast.expr) -> list[ast.AST]:
    """What lies around each mention of a local name."""
    function = project.function_of(node)
    return list(map(project.parent, uses_of(node.id, function))) if function and isinstance(node, ast.Name) else []


def _is_grown(project: Project, node: ast.expr) -> bool:
    uses = _uses(project, node)
    return any(last_name(each) in ("append", "extend", "insert") or isinstance(each, ast.AugAssign) for each in uses)


def _items(project: Project, node: ast.expr) -> list[ast.expr] | None:
    value = project.value_of(node)
    if _is_grown(project, node) or not isinstance(value, ast.List | ast.Tuple):
        return None
    return None if any(isinstance(each, ast.Starred) for each in value.elts) else value.elts


def _length(project: Project, node: ast.expr) -> int | None:
    value = project.value_of(node)
    if isinstance(value, ast.ListComp) and not _is_grown(project, node):
        loop, *others = value.generators
        return None if others or loop.ifs else _length(project, loop.iter)
    items = _items(project, node)
    return None if items is None else len(items)


def _is_list(project: Project, node: ast.expr) -> bool:
    return any(isinstance(each, ast.List | ast.Tuple | ast.ListComp) for each in project.values_of(node))


def _read(project: Project, node: ast.expr) -> Optimizers:
    items = _items(project, node)
    if items is None and _is_list(project, node):
        may_have_schedulers = "lr_scheduler" in texts_in(project.function_of(node) or node)
        return Optimizers(_length(project, node), None if may_have_schedulers else ())
    if items is not None and len(items) == 2 and _is_list(project, items[0]):
        listed = _items(project, items[1])
        if isinstance(comprehension := project.value_of(items[1]), ast.ListComp) and not _is_grown(project, items[1]):
            listed = [comprehension.elt]
        schedulers = (
            None if listed is None else tuple(_scheduler(project, each) for each in listed if not is_nothing(each))
        )
        return Optimizers(_length(project, items[0]), _if_readable(schedulers))

    found = []
    for item in items or [node]:
        content = loose_content(project, item)
        if content is None and not all(_kind(each) for each in project.values_of(item)):
            return Optimizers(
                1 if items and len(items) == 1 else None, () if isinstance(node, ast.List | ast.Name) else None
            )
        if content is not None and content.is_partial:
            return Optimizers(len(items or [node]), None)
        if content is not None and (entry := content.get("lr_scheduler")):
            beside = content.get("monitor")
            found.append(_scheduler(project, entry.value, beside.value if beside else None))
    return Optimizers(len(items or [node]), _if_readable(tuple(found)))


def _if_readable(schedulers: tuple[Scheduler, ...] | None) -> tuple[Scheduler, ...] | None:
    """An option that is computed, or set on some paths only, may be the interval or the monitor."""
    return None if any("" in (each.options or ()) for each in schedulers or ()) else schedulers


def _kind(node: ast.expr) -> str:
    """The class that a call builds."""
    name = last_name(node) if isinstance(node, ast.Call) else ""
    return name if name[:1].isupper() or name.endswith("_with_warmup") else ""


def _scheduler(project: Project, node: ast.expr, beside: ast.expr | None = None) -> Scheduler:
    content = loose_content(project, node) or loose_content(project, project.value_of(node))
    options = None if content is None else {entry.key or "": entry.value for entry in content.entries}
    inner = node if options is None else options.get("scheduler", node)
    return Scheduler(node, frozenset(map(_kind, project.values_of(inner))), options, beside)
