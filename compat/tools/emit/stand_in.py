"""Trainers that other code builds, from a class that it is given or that a configuration names."""

from __future__ import annotations

import ast
from typing import Any

from compat.diagnostics import codes
from compat.tools.analysis import Project
from compat.tools.analysis.facts.names import old_names_in_text
from compat.tools.analysis.facts.spreads import TRAINER_CLASS, TRANSLATOR
from compat.tools.analysis.syntax import last_name, quoted
from compat.tools.analysis.yaml_files import Item
from compat.tools.editing.job import Job

STAND_IN = "_Trainer_"  # the name under which the rules see such a Trainer
STAND_IN_PARTS = frozenset({"cli", "named"})  # in its marker: a `LightningCLI` builds it, or other code does
_CLASS = f'''
class {TRAINER_CLASS}(pl.Trainer):
    """Lightning 2's Trainer with the old arguments, for code that builds it from a class or from a name."""

    def __init__(self, **options):
        super().__init__(**{TRANSLATOR}(**options))
'''


def named_trainers(project: Project) -> list[ast.Constant | Item]:
    """The strings and the values in YAML that name Lightning's Trainer, other than in annotations."""
    places = [place for place, name in old_names_in_text(project) if name.endswith(".Trainer")]
    return [each for each in places if isinstance(each, Item) or not _is_annotation(project, each)]


def _is_annotation(project: Project, node: ast.AST) -> bool:
    line = [node, *project.ancestors(node)]
    return any(getattr(each, field, None) in line for each in line for field in ("annotation", "returns"))


def bound_trainers(project: Project) -> list[ast.expr]:
    """The class in each `partial(Trainer, ...)`."""
    firsts = [call.args[0] for call in project.calls("partial") if len(call.args) == 1]
    return [each for each in firsts if not isinstance(each, ast.Call) and project.lightning_name(each) == "Trainer"]


def remove_stand_in(job: Job, call: ast.Call) -> None:
    statement = job.project.statement_of(call)
    job.edit.instead(statement)
    for each in job.project.block_of(statement):
        if isinstance(each, ast.ImportFrom) and each.names[0].asname == last_name(call):
            job.edit.instead(each)


def use_own_class(job: Job, translator: str, *, by_name: bool) -> None:
    """With `by_name`, configurations and strings name it too."""
    edit, code = job.edit, f"{translator}\n\n{_CLASS}"
    for node in bound_trainers(job.project):
        with job.attempt(codes.TRAINER_ARGUMENT, node):
            edit.replace(node, edit.helper(TRAINER_CLASS, code, node))
    places: list[Any] = [*named_trainers(job.project)] if by_name else []
    for place in places:
        with job.attempt(codes.TRAINER_ARGUMENT, place):
            path = edit.helper_path(TRAINER_CLASS, code, place)
            if isinstance(place, Item):
                edit.replace_value(place, path)
            else:
                edit.replace(place, quoted(path))
