"""What `configure_optimizers` returns."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any, NamedTuple

from compat.tools.analysis import Class, Function, Project, body_of, parameters
from compat.tools.analysis.dicts import loose_content, written_entries
from compat.tools.analysis.facts.returns import final_returns
from compat.tools.analysis.syntax import (
    arguments_of,
    calls_in,
    is_nothing,
    is_on_self,
    is_set,
    last_name,
    literal,
    parameter_names,
    returns_of,
    text_of,
    texts_in,
    uses_of,
    within,
    words_in,
)

PLATEAU = "ReduceLROnPlateau"
RATE_READERS = frozenset({"param_groups", "get_lr", "get_last_lr"})
# During the switch, this attribute marks the modules that get the base class `OptimizerLoop` at its end.
LOOP_MARK = "needs_optimizer_loop"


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
    return [_read(project, value) for value in _returned_values(project, cls)]


def _returned_values(project: Project, cls: Class) -> list[ast.expr]:
    returns = [each for hook in cls.definitions("configure_optimizers") for each in final_returns(project, hook)]
    return [value for each in returns if each.value for value in _branches(project, each.value)]


def has_several_optimizers(project: Project, cls: Class) -> bool:
    """Where they cannot be counted, a `training_step` that needs their index tells."""
    counts = {each.count for each in returned_optimizers(project, cls)}
    if counts and None not in counts:
        return counts != {1}
    may_be_listed = any(_is_list(project, each) for each in _returned_values(project, cls))
    return any(
        name != "hiddens" and (not step.args.defaults or may_be_listed or bool(uses_of(name, step)))
        for step in cls.definitions("training_step")
        for name in parameter_names(step)[2:3]
    )


def has_optimizer_loop(project: Project, cls: Class) -> bool:
    """The Trainer calls `training_step` once for each of several optimizers."""
    is_automatic = not is_manual(cls) or bool(automatic_steps(cls))
    return is_automatic and has_several_optimizers(project, cls)


def has_loop_base(cls: Class) -> bool:
    """The switch gives it a base class that optimizes as the release did."""
    return cls.declares(LOOP_MARK)


def stays_automatic(project: Project, cls: Class) -> bool:
    """Lightning 2's Trainer will optimize it, or some classes of its family, by itself."""
    return bool(automatic_steps(cls)) and not (has_loop_base(cls) or has_several_optimizers(project, cls))


def automatic_steps(cls: Class) -> list[Function]:
    """The definitions of `training_step` in its family that leave the backward pass to the Trainer."""
    owners = [each for each in cls.family if "training_step" in each.methods]
    if is_manual(cls):
        is_flag_in_heir = any(not _turns_manual(each) and _steps_itself(each) for each in owners)
        owners = [] if is_flag_in_heir else [each for each in owners if not _turns_manual(each)]
    return [each.methods["training_step"] for each in owners]


def _turns_manual(cls: Class) -> bool:
    return any(_sets_manual(each) for each in cls.lineage())


def _steps_itself(cls: Class) -> bool:
    return not any(each.value for each in returns_of(cls.methods["training_step"])) or any(
        calls_in(each.node, "manual_backward") for each in cls.lineage()
    )


def has_frequencies(project: Project, cls: Class) -> bool:
    """`configure_optimizers` may give an optimizer a `frequency`."""
    functions = list(cls.reached_from("configure_optimizers"))
    called = {last_name(call) for each in functions for call in within(each, ast.Call)}
    functions += [each for each in project.nodes(ast.FunctionDef) if each.name in called]
    written = [written_entries(node) for each in functions for node in within(each, ast.expr)]
    keys = [{entry.key for entry in entries} for entries in written if entries]
    is_stored = any(
        is_set(node) and text_of(node.slice) == "frequency"
        for each in functions
        for node in within(each, ast.Subscript)
    )
    return is_stored or any({"optimizer", "frequency"} <= each for each in keys)


def may_have_schedulers(project: Project, cls: Class) -> bool:
    """Also where `configure_optimizers` returns what cannot be read, such as a list that grows."""
    returned = returned_optimizers(project, cls)
    words = {word for each in cls.reached_from("configure_optimizers") for word in words_in(each) | texts_in(each)}
    is_mentioned = any("schedul" in word.lower() or word.endswith("LR") for word in words)
    return any(each.schedulers != () or (each.count is None and is_mentioned) for each in returned)


def may_use_lbfgs(project: Project, cls: Class) -> bool:
    return any("LBFGS" in words_in(each) for each in cls.reached_from("configure_optimizers"))


def returns_listed_dicts(project: Project, cls: Class) -> bool:
    """`configure_optimizers` returns a list with a dict for each optimizer."""
    items = [item for value in _returned_values(project, cls) for item in _items(project, value) or ()]
    return any(loose_content(project, item) for item in items)


def freezes_parameters(node: ast.AST) -> bool:
    """It may turn some `requires_grad` off."""
    assigned = [each.value for each in within(node, ast.Assign) if last_name(each.targets[0]) == "requires_grad"]
    assigned += [value for call in calls_in(node, "requires_grad_") for value in arguments_of(call, ("on",)).values()]
    return bool(calls_in(node, "freeze")) or any(literal(value) is not True for value in assigned)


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
    return any(map(_sets_manual, cls.family))


def _sets_manual(cls: Class) -> bool:
    name = "automatic_optimization"
    values = [*(value for value, _ in cls.own_assignments.get(name, ())), *cls.scope.bindings.get(name, ())]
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
        names_schedulers = "lr_scheduler" in texts_in(project.function_of(node) or node)
        return Optimizers(_length(project, node), None if names_schedulers else ())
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
