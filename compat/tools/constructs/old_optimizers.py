"""What today's optimizers and schedulers refuse, or do in another way."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import partial

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding, scope_of
from compat.tools.analysis.facts.libraries import Libraries
from compat.tools.analysis.index import Meaning
from compat.tools.analysis.syntax import arguments_of, calls_in, is_on_self, is_set, last_name, literal, text_of, within
from compat.tools.editing.job import Job
from compat.tools.emit.library_rules import (
    ACCEPT,
    Change,
    calls_of,
    calls_of_class,
    changed,
    dropping,
    heirs_of,
    members_named,
    naming,
    old_torch_helper,
    refused,
    renaming,
    wrapping,
)
from compat.tools.emit.metrics import base_constructions, in_configurations
from compat.tools.emit.spelling import spelling
from compat.tools.registry import REMEDIES, finder

REMEDIES[codes.LIBRARY_NAME] |= {
    "verbose": "no such argument; `LearningRateMonitor` shows the rates",
    "get_lr": "a subclass whose `get_lr` returns the groups' current rates while `last_epoch` is 0",
    "betas": "floats, as in `betas=(0.0, 0.9)`",
    "_LRScheduler": "`LRScheduler`, which also takes in `ReduceLROnPlateau`",
}
_SCHEDULERS = "torch.optim.lr_scheduler"
_SCALING = ("CosineAnnealingLR", "ExponentialLR", "MultiplicativeLR")
# How many arguments come before `verbose`.
_BEFORE_VERBOSE = {
    **{"_LRScheduler": 2, "LRScheduler": 2, "LambdaLR": 3, "MultiplicativeLR": 3, "ExponentialLR": 3, "StepLR": 4},
    **{"MultiStepLR": 4, "CosineAnnealingLR": 4, "CosineAnnealingWarmRestarts": 5, "ReduceLROnPlateau": 9},
}
_PLATEAU_FIFTH = 4


def _constructions(project: Project) -> Iterator[tuple[ast.Call, str]]:
    yield from ((call, project.dotted(call.func).rpartition(".")[2]) for call in project.calls_from(f"{_SCHEDULERS}."))
    for cls in heirs_of(project, _SCHEDULERS, ""):
        base = next(each for each in cls.bases if isinstance(each, str) and each.startswith(_SCHEDULERS))
        own = calls_of_class(project, cls) if "__init__" not in cls.methods else ()
        yield from ((call, base.rpartition(".")[2]) for call in (*base_constructions(cls), *own))


def _verbose(project: Project, old: Libraries) -> Iterator[Change]:
    message = "Today's schedulers do not take `verbose`"
    for call, name in _constructions(project):
        fifth = call.args[_PLATEAU_FIFTH] if name == "ReduceLROnPlateau" and call.args[_PLATEAU_FIFTH:] else None
        is_old_order = not project.has_switched and not isinstance(literal(fifth), float) and fifth is not None
        if fifth and (isinstance(literal(fifth), bool) or (is_old_order and old.torch.plateau_takes_verbose_fifth)):
            misread = "Today's ReduceLROnPlateau reads its fifth argument as `threshold`, not `verbose`"
            yield Change(fifth, "verbose", misread, fix=dropping(call, fifth), silent=True)
        elif extra := call.args[_BEFORE_VERBOSE.get(name, len(call.args)) :]:
            yield Change(extra[0], "verbose", message, fix=dropping(call, extra[0]))
        for keyword in (each for each in call.keywords if each.arg == "verbose"):
            yield Change(keyword, "verbose", message, fix=dropping(call, keyword.value))
    for call in project.calls("partial"):
        value = arguments_of(call).get("verbose")
        if value and call.args and project.dotted(call.args[0]).startswith(_SCHEDULERS):
            yield Change(value, "verbose", message, fix=dropping(call, value))
    for cls in heirs_of(project, _SCHEDULERS, ""):
        yield from _reports(project, cls)


@finder
def find_configured(project: Project) -> Iterator[RawFinding]:
    """A `verbose` that stands beside a scheduler's class in YAML, or among its parameters."""
    for item in in_configurations(project, _SCHEDULERS):
        lines = item.source.lines
        depth = len(lines[item.lineno - 1]) - len(lines[item.lineno - 1].lstrip(" -"))
        for number, line in enumerate(lines[item.lineno :], item.lineno + 1):
            if line.strip() and not line.lstrip().startswith("#") and not line[:depth].isspace() and depth:
                break
            if line.lstrip().startswith("verbose:"):
                place = item._replace(lineno=number, column=line.index("verbose"))
                message = "Today's schedulers do not take `verbose`"
                yield RawFinding(codes.LIBRARY_NAME, place, "verbose", message, "delete this line", fixable=False)


def _reports(project: Project, cls: Class) -> Iterator[Change]:
    """What a subclass inherited for printing its rates."""
    for node in (each for each in within(cls.node, ast.Attribute) if is_on_self(each) and not is_set(each)):
        statement = project.statement_of(node)
        if node.attr == "print_lr" and not cls.shadows("print_lr") and isinstance(statement, ast.Expr):
            yield Change(node, "verbose", "Today's schedulers have no `print_lr`", fix=partial(_drop, statement))
        elif node.attr == "verbose" and not cls.shadows("verbose") and not calls_in(statement, "print_lr"):
            yield Change(node, "verbose", "Today's schedulers have no `verbose`", fix=partial(_say_no, node))


def _drop(statement: ast.stmt, job: Job) -> None:
    job.edit.instead(statement)


def _say_no(node: ast.expr, job: Job) -> None:
    job.edit.replace(node, "False")


def _warm_ups(project: Project, _: Libraries) -> Iterator[Change]:
    """A warm-up ends by asking `get_lr()` of a scheduler that has never stepped, which today scales the rate."""
    for call in calls_of(project, _SCHEDULERS, *_SCALING):
        if any(_looks_like_warm_up(each, project.meaning(each.func)) for each in scope_of(call).nodes(ast.Call)):
            message = f"Today's {last_name(call)} takes over from a warm-up wrapper at another rate"
            yield Change(call, "get_lr", message, fix=partial(_start_when_asked, call), silent=True)


def _looks_like_warm_up(call: ast.Call, called: Meaning) -> bool:
    if not isinstance(called, Class):
        is_known = isinstance(called, str) and called.startswith("warmup_scheduler.")
        return is_known or any(each.arg == "after_scheduler" for each in call.keywords)
    methods = [each.methods["get_lr"] for each in called.lineage() if "get_lr" in each.methods]
    asked = [node for method in methods for node in within(method, ast.Attribute)]
    return any(node.attr == "get_lr" and isinstance(node.value, ast.Attribute | ast.Subscript) for node in asked)


def _start_when_asked(call: ast.Call, job: Job) -> None:
    name = job.project.dotted(call.func).rpartition(".")[2]
    job.edit.replace(call.func, old_torch_helper(job, f"{name}AfterWarmup", call))


def _tests_of_the_base(project: Project, _: Libraries) -> Iterator[Change]:
    for call in project.calls("isinstance"):
        kinds = {last_name(each): each for given in call.args[1:] for each in getattr(given, "elts", [given])}
        if "_LRScheduler" in kinds and "LRScheduler" not in kinds:
            message = "None of today's schedulers is an instance of `_LRScheduler`"
            yield Change(call, "_LRScheduler", message, fix=partial(_test_todays, call, kinds), silent=True)


def _test_todays(call: ast.Call, kinds: dict[str, ast.expr], job: Job) -> None:
    job.edit.replace(kinds["_LRScheduler"], spelling(job, f"{_SCHEDULERS}.LRScheduler", call))
    if "ReduceLROnPlateau" not in kinds:
        plateau = spelling(job, f"{_SCHEDULERS}.ReduceLROnPlateau", call)
        job.edit.wrap(call, "(", f" and not isinstance({job.edit.code(call.args[0])}, {plateau}))")


def _betas(project: Project, _: Libraries) -> Iterator[Change]:
    message = "Today's Adam refuses an integer among its `betas`"
    for call in calls_of(project, "torch.optim", "Adam", "AdamW"):
        if (betas := arguments_of(call, ("params", "lr", "betas")).get("betas")) is None:
            continue
        pair = getattr(project.value_of(betas), "elts", None)
        if pair is None and _may_be_zero(project, betas):
            yield Change(betas, "betas", message, fix=wrapping(betas, "tuple(map(float, ", "))"))
        for beta in pair or ():
            if type(project.constant(beta)) is int or _may_be_zero(project, beta):
                yield Change(betas, "betas", message, fix=partial(_as_float, beta))


def _may_be_zero(project: Project, setting: ast.expr) -> bool:
    """A flag, a parameter or a configuration of its name has a plain 0, which is the only integer that Adam took."""
    name = text_of(getattr(setting, "slice", None)) or ("" if isinstance(setting, ast.Call) else last_name(setting))
    pattern = re.compile(rf"\b{re.escape(name)}\b(?:[\"']?\s*(?::\s*float\s*)?[=:]|.*\bdefault\s*=)[\s(\[]*0(?![.\w])")
    return bool(name) and any(name in source.text and pattern.search(source.text) for source in project.sources)


def _as_float(beta: ast.expr, job: Job) -> None:
    if isinstance(beta, ast.Constant):
        job.edit.replace(beta, str(float(literal(beta))))
    else:
        job.edit.wrap(beta, "float(", ")")


def _wrappers(project: Project, _: Libraries) -> Iterator[Change]:
    for cls in heirs_of(project, "torch.optim.", ".Optimizer"):
        constructor = cls.methods.get("__init__")
        if constructor and not calls_in(constructor, "__init__") and not cls.declares("__new__"):
            message = f"`{cls.name}` never calls `Optimizer.__init__`, which today makes what `state_dict` needs"
            yield Change(
                cls.node,
                "Optimizer",
                message,
                "call `super().__init__(params, defaults)`",
                partial(_derive_from_wrapper, cls),
            )


def _derive_from_wrapper(cls: Class, job: Job) -> None:
    base = next(each for each in cls.node.bases if job.project.dotted(each).endswith(".Optimizer"))
    job.edit.replace(base, old_torch_helper(job, "OptimizerWrapper", cls.node))


def _removed_members(project: Project, _: Libraries) -> Iterator[Change]:
    counts = [each for each in project.attributes("_step_count") if "optim" in last_name(each.value).lower()]
    for node in counts if not any(map(is_set, counts)) else ():
        yield Change(node, "_step_count", "Today's optimizers have no `_step_count`", "`trainer.global_step`")
    for cls in heirs_of(project, _SCHEDULERS, ".ReduceLROnPlateau"):
        if found := members_named(cls, "is_better"):
            message = "Today's ReduceLROnPlateau has renamed `is_better`"
            yield Change(found[0], "is_better", message, "`_is_better`", renaming("_is_better", found))


def _other_steps(project: Project, old: Libraries) -> Iterator[Change]:
    for call in calls_of(project, "torch.optim", "NAdam"):
        if old.torch.nadam_counts_momentum_twice:
            message = "Today's NAdam counts the current momentum once, not twice, so it takes other steps"
            yield Change(call, "NAdam", message, ACCEPT, silent=True)
    for call in calls_of(project, "torch.optim", "Adam", "AdamW"):
        if old.torch.adam_corrects_epsilon:
            yield Change(
                call, "Adam", "Today's Adam adds `eps` later, which matters where gradients are as small as it"
            )
    for call in calls_of(project, _SCHEDULERS, "SequentialLR"):
        if old.torch.sequence_starts != "todays":
            yield Change(call, "SequentialLR", "Today's SequentialLR may start from, and hand over at, another rate")
    for call in calls_of(project, "torch.optim.swa_utils", "AveragedModel"):
        if old.torch.averaging_leaves_buffers and not project.calls("update_bn"):
            yield Change(call, "AveragedModel", "Today's AveragedModel copies the model's batch-norm statistics")


def _moved_arguments(project: Project, old: Libraries) -> Iterator[Change]:
    for call in project.calls_from("torch.nn.", "torch.optim."):
        path = project.dotted(call.func).removeprefix("torch.")
        if path == "nn.RNN" and isinstance(literal(call.args[3] if call.args[3:] else None), bool):
            kept, names = 3, "bias batch_first dropout bidirectional"
        elif len(call.args) > 3 and path in old.torch.moved_arguments:
            kept, names = old.torch.moved_arguments[path]
        else:
            continue
        moved = dict(zip(call.args[kept:], names.replace("verbose", "").split(" "), strict=False))
        is_todays = names.startswith(("device", "last_epoch")) and isinstance(literal(next(iter(moved), None)), bool)
        if moved and not is_todays and not (names.startswith("custom") and isinstance(literal(call.args[kept]), str)):
            message = f"Today's {last_name(call)} takes its later arguments in another order"
            yield Change(call, "order", message, "pass them by name", naming(call, moved), silent=True)


refused(_verbose, _warm_ups, _tests_of_the_base, _betas, _wrappers, _removed_members)
changed(_other_steps, _moved_arguments)
