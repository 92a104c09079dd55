"""A flag that the project never turns on, and whose old effect the new code would not have, is refused."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis.facts.risks import risky_settings
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.editing.job import Job
from compat.tools.emit.refusals import refuse_unless_off, was_on_in_run
from compat.tools.registry import Phase, fixer


@fixer(Phase.REVIEW)
def rewrite(job: Job) -> None:
    for trainer in trainers_in(job.project):
        for setting, reason in risky_settings(job.project).items():
            if trainer.spread and setting in trainer.spread.values:  # its helper refuses what it has to
                continue
            is_open = trainer.may_set(setting) and not trainer.sets(setting) and not trainer.only_tests
            if is_open and not was_on_in_run(job, trainer, setting):
                with job.attempt(codes.TRAINER_ARGUMENT, trainer.call):
                    refuse_unless_off(job, trainer, setting, reason)
