"""Attributes that are still there, but hold something of another kind."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding, Role
from compat.tools.analysis.facts.trainers import trainer_attributes
from compat.tools.analysis.kinds import has_role
from compat.tools.analysis.syntax import is_nothing, is_on_self, last_name, literal, within
from compat.tools.constructs import attributes
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, Phase, finder, fixer

_COMPARISONS = {ast.Is: "==", ast.Eq: "==", ast.IsNot: "!=", ast.NotEq: "!="}


_LOADER_LISTS = ("val_dataloaders", "test_dataloaders", "predict_dataloaders")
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
    for logger, item in _indexed_loggers(project):
        if has_role(project, logger, Role.LOGGER):
            message = "Lightning 2's `logger` is the first logger, not a collection"
            yield RawFinding(codes.LOGGER_ARGUMENT, item, "logger", message, fixable=False)


def _is_old_precision(node: ast.expr) -> bool:
    values = [each.value for each in within(node, ast.Constant)]
    return bool(values) and all(value in _OLD_PRECISIONS for value in values)


def _indexed_loggers(project: Project) -> Iterator[tuple[ast.Attribute, ast.Subscript]]:
    """`x.logger[0]` and `x.logger.experiment[0]`."""
    for item in project.nodes(ast.Subscript):
        held = item.value
        logger = held.value if isinstance(held, ast.Attribute) and held.attr == "experiment" else held
        if isinstance(logger, ast.Attribute) and logger.attr == "logger" and type(literal(item.slice)) is int:
            yield logger, item


@fixer(Phase.TRAINER, after=[attributes.rewrite])
def rewrite(job: Job) -> None:
    project = job.project
    for node in filter(is_on_self, project.attributes("trainer")):
        is_tested = isinstance(project.parent(node), ast.Compare | ast.BoolOp | ast.UnaryOp | ast.If)
        if is_tested and project.class_of(node) in project.modules:
            message = "Without a Trainer, self.trainer now raises RuntimeError. Catch that"
            job.todo(codes.MODULE_ATTRIBUTE, node, message)
    for logger, _ in _indexed_loggers(project):
        job.todo(codes.LOGGER_ARGUMENT, logger, "`logger` is now the first logger. Take this one from `loggers`")
    _rewrite_loaders(job)
    for node in () if job.release.minus_one_is_no_limit else trainer_attributes(project, "max_steps"):
        if isinstance(node.ctx, ast.Load):
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                _test_for_minus_one(job, node)


def _rewrite_loaders(job: Job) -> None:
    project = job.project
    for node in trainer_attributes(project, "train_dataloader", "val_dataloaders", "test_dataloaders"):
        outer = project.parent(node)
        if node.attr != "train_dataloader":
            is_listed = isinstance(outer, ast.Subscript | ast.For | ast.comprehension)
            if is_listed or last_name(outer) in ("len", "enumerate"):
                message = f"With one loader, `{node.attr}` is now that loader, not a list"
                job.todo(codes.TRAINER_ATTRIBUTE, node, message)
        elif job.release.combines_training_loaders and isinstance(outer, ast.Attribute):
            above = project.parent(outer)
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                if outer.attr == "loaders":
                    job.edit.replace(outer, job.edit.code(node))
                elif isinstance(above, ast.Attribute) and (outer.attr, above.attr) == ("dataset", "datasets"):
                    job.edit.replace(above, job.edit.code(outer))


def _test_for_minus_one(job: Job, node: ast.Attribute) -> None:
    """Without a limit, `trainer.max_steps` was None. Now it is -1, which is true."""
    parent, code = job.project.parent(node), job.edit.code(node)
    if isinstance(parent, ast.Compare) and is_nothing(parent.comparators[0]) and type(parent.ops[0]) in _COMPARISONS:
        job.edit.replace(parent, f"{code} {_COMPARISONS[type(parent.ops[0])]} -1")
    elif _is_a_condition(job, node):
        job.edit.replace(node, f"{code} > 0")
    elif isinstance(parent, ast.BoolOp):
        job.edit.replace(node, f"max({code}, 0)")
    elif isinstance(parent, ast.Assign):
        job.note("Without a limit, `trainer.max_steps` is now -1, not None.")


def _is_a_condition(job: Job, node: ast.AST) -> bool:
    parent = job.project.parent(node)
    if isinstance(parent, ast.BoolOp):
        return _is_a_condition(job, parent)
    return getattr(parent, "test", None) is node or isinstance(getattr(parent, "op", None), ast.Not)
