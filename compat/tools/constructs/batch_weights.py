"""How much each batch counts in an epoch's mean. Lightning 2 goes by the length of the batch's first tensor."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project
from compat.tools.analysis.dicts import DICT_METHODS, written_entries
from compat.tools.analysis.facts.hooks import STAGES, STEPS, stage_hook
from compat.tools.analysis.facts.inheritance import is_first_definer, with_heirs
from compat.tools.analysis.facts.metrics import logs_made_by, module_of
from compat.tools.analysis.facts.optimizers import has_optimizer_loop
from compat.tools.analysis.outline import Scope
from compat.tools.analysis.syntax import (
    arguments_of,
    is_name,
    last_name,
    literal,
    parameter_names,
    returns_of,
    spreads,
    text_of,
    within,
)
from compat.tools.constructs import log_calls
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import Phase, fixer

_LOOKS_LIKE_TEXT = re.compile(
    r"name|path|file|text|sent|caption|smiles|utt|word|question|title|meta|key|(^|_)u?id$", re.I
)
_OF_TENSORS = {"shape", "size", "to", "view", "reshape", "float", "long", "device", "cuda", "squeeze", "unsqueeze"}
_MAKES_TENSORS = ("torch.", "torchvision.")
_GRAPH_LIBRARIES = ("torch_geometric", "dgl")


def _means(project: Project, cls: Class, stage: str) -> list[ast.Call]:
    """The calls of `log` under that stage's step which may take a mean, and do not say how."""
    found = []
    for call in logs_made_by(project, cls, f"{stage}_step"):
        given = arguments_of(call)
        is_for_epoch = literal(given.get("on_epoch"), stage != "training") not in (False, None)
        if is_for_epoch and not (given.keys() & {"batch_size", "reduce_fx"} or spreads(call)):
            found.append(call)
    return found


@fixer(Phase.SPELL_OUT)
def keep_last_optimizers_mean(job: Job) -> None:
    """Before 1.4, a name that the step logged for each optimizer got the mean of the last one's values."""
    project, release = job.project, job.release
    if not release.has_self_log or release.self_log_counts == "live":
        return
    for cls, step in project.methods("training_step"):
        index = parameter_names(step)[2:3] if has_optimizer_loop(project, cls) else []
        for call in _means(project, cls, "training") if index else ():
            is_shared = project.statement_of(call) in step.body and call.args and text_of(call.args[0])
            if is_shared and job.keeps_quirk(
                "The epoch's mean of this value now covers every optimizer. Before, it covered only the last "
                "optimizer.",
                call,
            ):
                with job.attempt(codes.FIT_ARGUMENT, call):
                    weight = "1" if release.training_batch_weight == "one" else "None"
                    is_last = f"{index[0]} == len(self.trainer.optimizers) - 1"
                    job.edit.arguments(call, {}, [f"batch_size={weight} if {is_last} else 0"])


@fixer(Phase.LOOP, after=[log_calls.rewrite])
def keep_means_plain(job: Job) -> None:
    """An epoch's mean in training was plain."""
    project = job.project
    if job.release.training_batch_weight != "one":
        return
    shared = {call for cls in project.modules for call in logs_made_by(project, cls, "validation_step", "test_step")}
    calls = [call for cls, _ in project.methods("training_step") for call in _means(project, cls, "training")]
    for call in dict.fromkeys(calls):
        with job.attempt(codes.FIT_ARGUMENT, call):
            if job.keeps_quirk(
                "The epoch's mean of this value is now weighted by the size of each batch. Before, all batches "
                "counted equally.",
                call,
            ):
                size = f"1 if {job.edit.code(module_of(call))}.training else None" if call in shared else "1"
                job.edit.arguments(call, {}, [f"batch_size={size}"])


@fixer(Phase.LOOP, after=[keep_means_plain])
def keep_first_item_weight(job: Job) -> None:
    """Before 1.6, the batch's first item gave the weight, whether or not it was a tensor."""
    project, release = job.project, job.release
    rules = {x: release.training_batch_weight if x == "training" else release.evaluation_batch_weight for x in STAGES}
    stages = [stage for stage, rule in rules.items() if rule == "rows"]
    if not stages or not project.calls("log", "log_dict") or (sign := next(_odd_batches(project), None)) is None:
        return
    difference = (
        "An epoch's mean weighs each batch by the length of its first tensor, and fails on a batch that has none. "
        "The release went by the length of the first item, which here may be a string or an object."
    )
    for stage in stages:
        for cls, step in project.methods(f"{stage}_step"):
            takes_means = any(_means(project, each, stage) for each in with_heirs(cls))
            if is_first_definer(cls, step.name) and takes_means and job.keeps_quirk(difference, sign):
                with job.attempt(codes.FIT_ARGUMENT, step):
                    line = f"{job.edit.helper('weigh_by_first_item', stock('logging_quirks'), step)}(self, batch)"
                    extend_hook(job, cls, stage_hook(stage, "batch_start"), line, after=step)


def _odd_batches(project: Project) -> Iterator[ast.AST]:
    """The signs that a batch may not begin with a tensor. A needless weight does no harm."""
    for cls in project.modules:
        for function in cls.methods.values():
            names = parameter_names(function)
            if batch := names[0] if names and function.name in STEPS else "batch" * ("batch" in names):
                yield from _odd_uses(function, batch)
    for function in project.nodes(ast.FunctionDef):
        if function.name == "__getitem__":
            yield from (each for each in _first_items(project, function) if _LOOKS_LIKE_TEXT.search(_label(each)))
    for keyword in project.nodes(ast.keyword):
        if keyword.arg == "collate_fn" and not _leads_with_tensor(project, keyword.value):
            yield keyword.value
    if any(name.startswith(_GRAPH_LIBRARIES) for name in project.imports):
        yield from (cls.node for cls in project.modules)


def _odd_uses(function: Function, batch: str) -> Iterator[ast.AST]:
    for node in within(function, ast.Attribute):
        if is_name(node.value, batch) and node.attr not in (*_OF_TENSORS, *DICT_METHODS):
            yield node
    for statement in within(function, ast.Assign):
        target = statement.targets[0]
        if is_name(statement.value, batch) and isinstance(target, ast.Tuple) and target.elts:
            yield from [statement] * bool(_LOOKS_LIKE_TEXT.search(last_name(target.elts[0])))


def _first_items(project: Project, function: Function, *, keys: bool = True) -> Iterator[ast.AST]:
    """Of each tuple or dict that it returns, the first item or its key. Anything else is given whole."""
    for value in (each for x in returns_of(function) if x.value for each in project.values_of(x.value)):
        if entries := written_entries(value):
            yield (keys and entries[0].place) or entries[0].value
        else:
            yield value.elts[0] if isinstance(value, ast.Tuple | ast.List) and value.elts else value


def _label(node: ast.AST) -> str:
    node = node.value if isinstance(node, ast.Subscript) else node
    return str(getattr(node, "arg", None) or last_name(node) or getattr(node, "value", ""))


def _leads_with_tensor(project: Project, collate: ast.expr) -> bool:
    body = project.meaning(collate)
    if not (isinstance(body, Scope) and isinstance(body.node, Function)):
        return literal(collate) is None
    firsts = [each for each in _first_items(project, body.node, keys=False) if isinstance(each, ast.expr)]
    makers = [project.values_of(each)[:1] for each in firsts]
    return all(isinstance(x, ast.Call) and project.dotted(x.func).startswith(_MAKES_TENSORS) for (x,) in makers)
