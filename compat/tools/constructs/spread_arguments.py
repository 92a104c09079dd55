"""`Trainer(**options)`, and a Trainer that Hydra builds.

Where the dict is written out nearby, its entries move into the call. That goes for the callbacks too.
"""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Role, lightning2, role_of, scope_of
from compat.tools.analysis.dicts import written_entries
from compat.tools.analysis.facts.configs import hydra_trainers
from compat.tools.analysis.facts.spreads import spread_of
from compat.tools.analysis.syntax import (
    UNKNOWN,
    CannotRewrite,
    is_name,
    is_set,
    last_name,
    literal,
    spreads,
    uses_of,
    within,
    words_in,
)
from compat.tools.editing.job import Job
from compat.tools.emit.spelling_out import spell_out, trainer_name
from compat.tools.registry import Phase, fixer

_RULES = {
    "Trainer": codes.TRAINER_ARGUMENT,
    "ModelCheckpoint": codes.CHECKPOINT_ARGUMENT,
    "EarlyStopping": codes.CALLBACK_ARGUMENT,
}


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
def inline(job: Job) -> None:
    for call in job.project.lightning_calls(*_rewritten(job)):
        if spread_of(call) is None:
            with job.attempt(_RULES[job.project.lightning_name(call.func)], call):
                if _built_in_place(job, call):
                    continue
                inlined = {each.value: _inlined(job, each.value) for each in call.keywords if not each.arg}
                job.edit.arguments(call, {spread: new for spread, new in inlined.items() if new is not None})


def _built_in_place(job: Job, call: ast.Call) -> bool:
    """`options = dict(...)` and then `trainer = Trainer(**options)` become one statement, with the dict's comments."""
    project, statement = job.project, job.project.statement_of(call)
    spread = call.keywords[0].value if [each.arg for each in call.keywords] == [None] and not call.args else None
    if not (isinstance(spread, ast.Name) and isinstance(statement, ast.Assign) and statement.value is call):
        return False
    block = project.block_of(statement)
    above = block[block.index(statement) - 1] if block[0] is not statement else None
    if not (isinstance(above, ast.Assign) and isinstance(written := above.value, ast.Call)):
        return False
    is_plain_dict = is_name(written.func, "dict") and not written.args and len(statement.targets) == 1
    uses = uses_of(spread.id, scope_of(call).node)
    if not is_plain_dict or set(uses) != {spread, *above.targets} or _is_imported(job, spread.id):
        return False
    job.edit.replace(above.targets[0], job.edit.code(statement.targets[0]))
    job.edit.replace(written.func, job.edit.code(call.func))
    job.edit.instead(statement)
    return True


def _is_imported(job: Job, name: str) -> bool:
    return any(alias.name == name for each in job.project.nodes(ast.ImportFrom) for alias in each.names)


def _inlined(job: Job, spread: ast.expr) -> list[str] | None:
    """None if the dict has to stay."""
    project = job.project
    written = project.value_of(spread) if isinstance(spread, ast.Name) else spread
    entries = written_entries(written)
    if entries is None or not all(each.key and each.key.isidentifier() for each in entries):
        return None
    if isinstance(spread, ast.Name):
        assignment = project.statement_of(written)
        uses = [use for use in uses_of(spread.id, scope_of(assignment).node) if isinstance(use.ctx, ast.Load)]
        is_only_spread = all(isinstance(parent := project.parent(use), ast.keyword) and not parent.arg for use in uses)
        if not is_only_spread or not isinstance(assignment, ast.Assign) or assignment.value is not written:
            return None
        is_constant = all(literal(each.value) is not UNKNOWN for each in entries)
        if not is_constant and not (len(uses) == 1 and _can_move(job, assignment, spread)):
            return None
        is_last = spread is max(uses, key=lambda use: use.lineno)
        if is_last and not _is_imported(job, spread.id) and all(_is_rewritten(job, use) for use in uses):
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


@fixer(Phase.SPELL_OUT, after=[inline])
def rewrite(job: Job) -> None:
    project, edit, rule = job.project, job.edit, codes.TRAINER_ARGUMENT
    for call in project.lightning_calls("Trainer"):
        if spreads(call) and spread_of(call) is None:
            with job.attempt(rule, call):
                if any(isinstance(each, ast.Starred) for each in call.args):
                    raise CannotRewrite("Lightning 2's Trainer takes no arguments by position. Pass these by name")
                spell_out(job, call, {})
    for call in hydra_trainers(project):
        with job.attempt(rule, call):
            if len(call.args) > 1 or isinstance(call.args[0], ast.Starred):
                raise CannotRewrite("Lightning 2's Trainer takes no arguments by position. Pass these by name")
            edit.replace(call.func, trainer_name(job, call))
            edit.arguments(call, {call.args[0]: ()})
            parts = {"config": edit.code(call.args[0]), "builder": edit.code(call.func)}
            spell_out(job, call, parts, edit.operand(call.args[0]))
