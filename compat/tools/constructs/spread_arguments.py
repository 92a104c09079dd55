"""`Trainer(**options)`, where the dict is written out nearby: its entries move into the call."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Role, lightning2, role_of, scope_of
from compat.tools.analysis.dicts import written_entries
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, is_set, last_name, literal, uses_of, within, words_in
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_RULES = {
    "Trainer": codes.TRAINER_ARGUMENT,
    "ModelCheckpoint": codes.CHECKPOINT_ARGUMENT,
    "EarlyStopping": codes.CALLBACK_ARGUMENT,
}
_ADVICE = "What this dict holds cannot be told. Pass its entries by name, so that they can be rewritten"


def _rewritten(job: Job) -> list[str]:
    """The classes whose arguments may have to change."""
    is_same = {
        "ModelCheckpoint": lightning2.KEYWORDS["ModelCheckpoint"].issuperset(
            job.release.signatures["ModelCheckpoint"].names
        ),
        "EarlyStopping": job.release.stop_waits_for_minimum,
    }
    return [name for name in _RULES if not is_same.get(name)]


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    for call in job.project.lightning_calls(*_rewritten(job)):
        with job.attempt(_RULES[job.project.lightning_name(call.func)], call):
            if any(isinstance(each, ast.Starred) for each in call.args):
                raise CannotRewrite("Pass these arguments by name, so that they can be rewritten")
            job.edit.arguments(call, {each.value: _inlined(job, each.value) for each in call.keywords if not each.arg})


def _inlined(job: Job, spread: ast.expr) -> list[str]:
    project = job.project
    written = project.value_of(spread) if isinstance(spread, ast.Name) else spread
    entries = written_entries(written)
    if entries is None or not all(each.key for each in entries):
        raise CannotRewrite(_ADVICE)
    if isinstance(spread, ast.Name):
        assignment = project.statement_of(written)
        uses = [use for use in uses_of(spread.id, scope_of(assignment).node) if isinstance(use.ctx, ast.Load)]
        is_only_spread = all(isinstance(parent := project.parent(use), ast.keyword) and not parent.arg for use in uses)
        if not is_only_spread or not isinstance(assignment, ast.Assign) or assignment.value is not written:
            raise CannotRewrite(_ADVICE)
        is_constant = all(literal(each.value) is not UNKNOWN for each in entries)
        if not is_constant and not (len(uses) == 1 and _can_move(job, assignment, spread)):
            raise CannotRewrite(_ADVICE)
        if spread is max(uses, key=lambda use: use.lineno) and all(_is_rewritten(job, use) for use in uses):
            job.edit.instead(assignment)
    return [f"{each.key}={job.edit.code(each.value)}" for each in entries]


def _is_rewritten(job: Job, use: ast.Name) -> bool:
    call = job.project.parent(job.project.parent(use))
    return isinstance(call, ast.Call) and job.project.lightning_name(call.func) in _rewritten(job)


def _can_move(job: Job, assignment: ast.Assign, use: ast.Name) -> bool:
    """The values are the same if they are computed at the call."""
    block, statement = job.project.block_of(assignment), job.project.statement_of(use)
    if statement not in block:
        return False
    between = block[block.index(assignment) + 1 : block.index(statement)]
    stored = {word for each in between for node in ast.walk(each) if is_set(node) for word in words_in(node)}
    called = [call.func for each in between for call in within(each, ast.Call)]
    changed = {last_name(method.value) for method in called if isinstance(method, ast.Attribute)}
    calls = [call for call in within(assignment.value, ast.Call) if call is not assignment.value]
    # A callback or a logger is the same whenever it is built.
    is_inert = all(role_of(job.project.meaning(call.func)) in (Role.CALLBACK, Role.LOGGER) for call in calls)
    used = {name.id for name in within(assignment.value, ast.Name) if not job.project.dotted(name)}
    return not between or (is_inert and stored.isdisjoint(words_in(assignment.value)) and changed.isdisjoint(used))


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    """The calls whose arguments are out of sight altogether."""
    for call in job.project.nodes(ast.Call):
        for node in call.args if last_name(call) not in ("isinstance", "issubclass") else ():
            if isinstance(node, ast.Name | ast.Attribute) and (name := job.project.lightning_name(node)) in _RULES:
                job.todo(_RULES[name], node, f"The arguments that this {name} gets cannot be told. Call it directly")
    for call in job.project.lightning_calls("LightningCLI"):
        message = "The Trainer's settings come from flags and files here. Port those, and set `accelerator`"
        job.todo(codes.TRAINER_ARGUMENT, call, message)
