"""Without a limit, `trainer.max_steps` was None. Now it is -1, which is true."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.migrate.facts.trainers import is_trainer
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import is_nothing

_COMPARISONS = {ast.Is: "==", ast.Eq: "==", ast.IsNot: "!=", ast.NotEq: "!="}


def rewrite(job: Job) -> None:
    for node in () if job.release.minus_one_is_no_limit else job.project.attributes("max_steps"):
        if isinstance(node.ctx, ast.Load) and is_trainer(job.project, node.value):
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                _test_for_minus_one(job, node)


def _test_for_minus_one(job: Job, node: ast.Attribute) -> None:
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
