"""Rewrites of the first phase that some releases could not run with the same numbers, and that wait for the switch."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.migrate.facts.hooks import reached_from
from compat.tools.migrate.facts.metrics import log_calls
from compat.tools.migrate.job import Job
from compat.tools.migrate.rules import epoch_end, results


def deferred_codes(release: Release) -> set[str]:
    waits = {codes.EVAL_RESULT: release.logs_last_evaluation_batch, codes.EPOCH_END: release.plain_outputs_use_self_log}
    return {rule.code for rule, is_deferred in waits.items() if is_deferred}


def rewrite(job: Job) -> None:
    epoch_end.rewrite_hooks(job, is_switching=True)
    if job.release.logs_last_evaluation_batch:
        results.rewrite_kinds(job, "EvalResult")
        steps = [each for cls in job.project.modules for each in reached_from(cls, "validation_step", "test_step")]
        if any(map(log_calls, steps)):
            job.note("For self.log in evaluation, the logger got the last batch's value. Now it gets the mean.")
