"""`Trainer(**options)`, where the dict is written out nearby: its entries move into the call."""

from __future__ import annotations

import ast

from compat.rules import table
from compat.tools.migrate.facts.shapes import written_entries
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import UNKNOWN, Argument, Unsure, is_plain, literal, text_of, uses_of, within

_RULES = {
    "Trainer": table.TRAINER_ARGUMENT,
    "ModelCheckpoint": table.CHECKPOINT_ARGUMENT,
    "EarlyStopping": table.CALLBACK_ARGUMENT,
}
_ADVICE = "What this dict holds cannot be told. Pass its entries by name, so that they can be rewritten"


def rewrite(job: Job) -> None:
    for call in job.project.lightning_calls(*_RULES):
        with job.attempt(_RULES[job.project.lightning_name(call.func)], call):
            if any(isinstance(each, ast.Starred) for each in call.args):
                raise Unsure("Pass these arguments by name, so that they can be rewritten")
            changes: dict[Argument, list[str]] = {
                each: _inlined(job, each.value) for each in call.keywords if not each.arg
            }
            job.edit.arguments(call, changes)


def _inlined(job: Job, spread: ast.expr) -> list[str]:
    project = job.project
    written = project.value_of(spread) if isinstance(spread, ast.Name) else spread
    pairs = written_entries(written)
    names = [key if isinstance(key, str) else text_of(key) for key, _ in pairs or ()]
    if pairs is None or not all(names):
        raise Unsure(_ADVICE)
    if isinstance(spread, ast.Name):
        assignment = project.statement_of(written)
        uses = [use for use in uses_of(spread.id, project.scope_of(assignment).node) if isinstance(use.ctx, ast.Load)]
        is_only_spread = all(isinstance(parent := project.parent(use), ast.keyword) and not parent.arg for use in uses)
        if not is_only_spread or not isinstance(assignment, ast.Assign) or assignment.value is not written:
            raise Unsure(_ADVICE)
        is_constant = all(literal(value) is not UNKNOWN for _, value in pairs)
        if not is_constant and not (len(uses) == 1 and _can_move(job, assignment, spread)):
            raise Unsure(_ADVICE)
        if spread is max(uses, key=lambda use: use.lineno) and all(_is_rewritten(job, use) for use in uses):
            job.edit.instead(assignment)
    return [f"{name}={job.edit.code(value)}" for name, (_, value) in zip(names, pairs, strict=True)]


def _is_rewritten(job: Job, use: ast.Name) -> bool:
    call = job.project.parent(job.project.parent(use))
    return isinstance(call, ast.Call) and job.project.lightning_name(call.func) in _RULES


def _can_move(job: Job, assignment: ast.Assign, use: ast.Name) -> bool:
    """The values are the same if they are computed at the call."""
    block, statement = job.project.block_of(assignment), job.project.statement_of(use)
    if statement not in block:
        return False
    between = block[block.index(assignment) + 1 : block.index(statement)]
    stored = {name.id for each in between for name in within(each, ast.Name) if isinstance(name.ctx, ast.Store)}
    is_inert = all(
        is_plain(value) or literal(value) is not UNKNOWN for _, value in written_entries(assignment.value) or ()
    )
    return not between or (is_inert and stored.isdisjoint(name.id for name in within(assignment.value, ast.Name)))
