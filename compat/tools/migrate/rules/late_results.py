"""The `EvalResult`s that had to wait for the switch, since their release's `self.log` took no mean."""

from __future__ import annotations

from compat.tools.migrate.facts.hooks import reached_from
from compat.tools.migrate.facts.metrics import log_calls
from compat.tools.migrate.job import Job
from compat.tools.migrate.rules.results import rewrite_kinds


def rewrite(job: Job) -> None:
    if job.release.logs_last_evaluation_batch:
        rewrite_kinds(job, "EvalResult")
        if any(
            log_calls(each) for cls in job.project.modules for each in reached_from(cls, "validation_step", "test_step")
        ):
            job.note("For self.log in evaluation, the logger got the last batch's value. Now it gets the mean.")
