"""A setting that cannot be carried over: a TODO if the project turns it on, and else an error if a user does."""

from __future__ import annotations

import ast
import textwrap

from compat.tools.analysis import Project
from compat.tools.analysis.facts.trainers import RENAMED, Trainer
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, called_in, quoted
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import block
from compat.tools.emit.templates import tuple_code

_OWN_NAMES = ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def was_on_in_run(job: Job, trainer: Trainer, setting: str) -> bool:
    calls = job.seen.calls(trainer.call) if job.seen else []
    given = (value for each in calls for name, value in each.arguments.items() if RENAMED.get(name, name) == setting)
    return any(trainer.is_on(setting, value) for value in given)


def require_off(job: Job, trainer: Trainer, setting: str, reason: str) -> None:
    if trainer.is_shown_on(setting) or was_on_in_run(job, trainer, setting):
        is_sure = any(each is not UNKNOWN and trainer.is_on(setting, each) for each in trainer.known_values(setting))
        raise CannotRewrite(
            f"This project {'turns' if is_sure else 'may turn'} `{_spelling(trainer, setting)}` on. {reason}"
        )


def refuse_unless_off(job: Job, trainer: Trainer, setting: str, reason: str) -> None:
    """Add a check ahead of the Trainer."""
    given, project, name = trainer.given(setting), job.project, _spelling(trainer, setting)
    assert given is not None
    statement = project.statement_of(given)
    if not can_be_read_ahead(project, given):
        raise CannotRewrite(f"`migrate` cannot tell whether `{name}` is on. {reason}")
    off, code = trainer.off_values(setting), job.edit.operand(given)
    test = f"{code} not in {tuple_code(off)}" if any(off) else code
    lines = [quoted(line) for line in textwrap.wrap(f"`{name}` is on. {reason}.", 90, drop_whitespace=False)]
    message = lines[0] if len(lines) == 1 else "\n" + "".join(f"    {line}\n" for line in lines)
    job.edit.before(statement, block(f"if {test}", f"raise ValueError({message})"))


def can_be_read_ahead(project: Project, node: ast.expr) -> bool:
    """A new statement ahead of its own would get the same value from it."""
    is_inner = any(isinstance(each, _OWN_NAMES) for each in project.ancestors(node))
    return not is_inner and called_in(node) <= {"get"}


def _spelling(trainer: Trainer, setting: str) -> str:
    return next((name for name in trainer.arguments if RENAMED.get(name, name) == setting), setting)
