"""`prepare_data_per_node=False` moves from the Trainer to the classes that prepare data."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import calls_in
from compat.tools.editing.job import Job
from compat.tools.registry import fixer

_SETTING = "prepare_data_per_node"


@fixer()
def rewrite(job: Job) -> None:
    project = job.project
    asking = [each for each in trainers_in(project) if each.value(_SETTING) is False]
    if not asking or not all(each in asking or each.only_tests for each in trainers_in(project)):
        return
    constructors = [
        cls.method("__init__") for cls, _ in project.methods("prepare_data", of=project.classes) if cls.role
    ]
    starts = [calls_in(found[1], "__init__")[:1] if found else [] for found in constructors]
    if all(starts):  # Lightning's own constructor sets it to True, so it has to come after that
        with job.attempt(codes.TRAINER_ARGUMENT, asking[0].call):
            for statement in dict.fromkeys(project.statement_of(each[0]) for each in starts):
                job.edit.after(statement, f"self.{_SETTING} = False")
            for trainer in asking:
                job.edit.arguments(trainer.call, {trainer.arguments[_SETTING]: ()})
