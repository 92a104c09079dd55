"""Attributes that are still there, but hold something of another kind."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding, Role
from compat.tools.analysis.facts.owners import is_condition, of_trainer, read_of, read_of_trainer
from compat.tools.analysis.facts.trainers import trainer_attributes
from compat.tools.analysis.kinds import has_role
from compat.tools.analysis.syntax import is_nothing, literal, within
from compat.tools.constructs import attribute_rewrites
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, Phase, finder, fixer

_COMPARISONS = {ast.Is: "==", ast.Eq: "==", ast.IsNot: "!=", ast.NotEq: "!="}


_LOADER_LISTS = ("val_dataloaders", "test_dataloaders", "predict_dataloaders")
_PRECISIONS = {"16": "16-mixed", "32": "32-true", "64": "64-true", "'bf16'": "bf16-mixed"}
_OLD_PRECISIONS = (16, 32, 64, "16", "32", "64", "bf16", "mixed")

REMEDIES[codes.TRAINER_ATTRIBUTE] |= {
    "precision": '`trainer.precision`, which is a string such as "16-mixed"',
    "val_dataloaders test_dataloaders predict_dataloaders train_dataloader": (
        "the attribute itself, which holds the loaders as you gave them"
    ),
}
REMEDIES[codes.LOGGER_ARGUMENT] |= {"logger": "`self.loggers[0]`"}


@finder
def find(project: Project) -> Iterator[RawFinding]:
    rule = codes.TRAINER_ATTRIBUTE
    for node in trainer_attributes(project, "precision", "train_dataloader", *_LOADER_LISTS):
        if not has_role(project, node.value, Role.TRAINER):
            continue
        match node.attr, project.parent(node):
            case "precision", ast.Compare() as test if test.left is node and _is_old_precision(test.comparators[0]):
                message = 'Lightning 2\'s `precision` is a string such as "16-mixed", so it never equals this'
                yield RawFinding(rule, test, "precision", message, silent=True, fixable=False)
            case "train_dataloader", ast.Attribute(attr="loaders") as outer:
                message = "Lightning 2's `train_dataloader` is what you gave it, with no `loaders`"
                yield RawFinding(rule, outer, "train_dataloader", message, fixable=False)
            case name, ast.Subscript(slice=ast.Constant(value=0)) as item if name in _LOADER_LISTS:
                message = f"With one loader, Lightning 2's `{name}` is that loader, not a list"
                yield RawFinding(rule, item, name, message, fixable=False, only_if_old=True)
    for logger, item in indexed_loggers(project):
        if has_role(project, logger, Role.LOGGER):
            message = "Lightning 2's `logger` is the first logger, not a collection"
            yield RawFinding(codes.LOGGER_ARGUMENT, item, "logger", message, fixable=False)


def _is_old_precision(node: ast.expr) -> bool:
    values = [each.value for each in within(node, ast.Constant)]
    return bool(values) and all(value in _OLD_PRECISIONS for value in values)


def indexed_loggers(project: Project) -> Iterator[tuple[ast.Attribute, ast.Subscript]]:
    """`x.logger[0]` and `x.logger.experiment[0]`."""
    for item in project.nodes(ast.Subscript):
        held = item.value
        logger = held.value if isinstance(held, ast.Attribute) and held.attr == "experiment" else held
        if isinstance(logger, ast.Attribute) and logger.attr == "logger" and type(literal(item.slice)) is int:
            yield logger, item


@fixer(Phase.TRAINER, after=[attribute_rewrites.rewrite])
def rewrite(job: Job) -> None:
    project = job.project
    for node in read_of(project, Role.MODULE, "trainer"):
        parent = project.parent(node)
        is_compared = isinstance(parent, ast.Compare) and is_nothing(parent.comparators[0])
        if is_compared or isinstance(parent, ast.BoolOp) or is_condition(project, node):
            with job.attempt(codes.MODULE_ATTRIBUTE, node):
                job.edit.rename("_trainer", node)  # without a Trainer, `trainer` raises an error
    for node in read_of_trainer(project, "train_dataloader", *_LOADER_LISTS):
        with job.attempt(codes.TRAINER_ATTRIBUTE, node):
            (_list_loaders if node.attr in _LOADER_LISTS else _unwrap_training_loader)(job, node)
    for node in read_of_trainer(project, "precision"):
        with job.attempt(codes.TRAINER_ATTRIBUTE, node):
            _precision(job, node, job.edit.code(node.value))
    for node in read_of(project, Role.MODULE, "precision"):
        with job.attempt(codes.MODULE_ATTRIBUTE, node):
            _precision(job, node, f"{job.edit.code(node.value)}.trainer")
    for node in () if job.release.minus_one_is_no_limit else of_trainer(project, "max_steps"):
        if isinstance(node.ctx, ast.Load):
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                _test_for_minus_one(job, node)


def _list_loaders(job: Job, node: ast.Attribute) -> None:
    parent = job.project.parent(node)
    if not is_condition(job.project, node) and not isinstance(parent, ast.Compare):
        job.edit.replace(node, f"{job.edit.helper('loader_list', stock('trainer_state'), node)}({job.edit.code(node)})")


def _unwrap_training_loader(job: Job, node: ast.Attribute) -> None:
    outer = job.project.parent(node)
    if job.release.combines_training_loaders and isinstance(outer, ast.Attribute):
        above = job.project.parent(outer)
        if outer.attr == "loaders":
            job.edit.replace(outer, job.edit.code(node))
        elif isinstance(above, ast.Attribute) and (outer.attr, above.attr) == ("dataset", "datasets"):
            job.edit.replace(above, job.edit.code(outer))


def _precision(job: Job, node: ast.Attribute, trainer: str) -> None:
    test = job.project.parent(node)
    is_compared = isinstance(test, ast.Compare) and test.left is node and type(test.ops[0]) in _COMPARISONS
    if is_compared and isinstance(test, ast.Compare) and (new := _PRECISIONS.get(ast.unparse(test.comparators[0]))):
        job.edit.replace(test, f'{trainer}.precision {_COMPARISONS[type(test.ops[0])]} "{new}"')
    else:
        job.edit.replace(node, f"{job.edit.helper('plain_precision', stock('trainer_state'), node)}({trainer})")


def _test_for_minus_one(job: Job, node: ast.Attribute) -> None:
    """Without a limit, `trainer.max_steps` was None. Now it is -1, which is true."""
    parent, code = job.project.parent(node), job.edit.code(node)
    if isinstance(parent, ast.Compare) and is_nothing(parent.comparators[0]) and type(parent.ops[0]) in _COMPARISONS:
        job.edit.replace(parent, f"{code} {_COMPARISONS[type(parent.ops[0])]} -1")
    elif is_condition(job.project, node):
        job.edit.replace(node, f"{code} > 0")
    elif isinstance(parent, ast.BoolOp):
        job.edit.replace(node, f"max({code}, 0)")
    elif isinstance(parent, ast.Assign):
        job.edit.replace(node, f"None if {code} == -1 else {code}")
