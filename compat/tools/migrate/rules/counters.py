"""Training that goes by `global_step`, where Lightning 2 counts it in another way."""

from __future__ import annotations

from compat.rules import table
from compat.tools.migrate.facts.counters import step_reads
from compat.tools.migrate.facts.hooks import trained_roots
from compat.tools.migrate.facts.optimizers import has_several_optimizers
from compat.tools.migrate.facts.trainers import trainers_of
from compat.tools.migrate.job import Job


def rewrite(job: Job) -> None:
    project, counts = job.project, job.release.step_counts
    for cls in trained_roots(project):
        accumulates = any(each.may_set("accumulate_grad_batches") for each in trainers_of(project, cls))
        if has_several_optimizers(project, cls):
            change = "counts the steps of every optimizer. Use trainer.fit_loop.total_batch_idx"
        elif counts == "fetches":
            change = "starts at 0, not at 1. Use trainer.fit_loop.total_batch_idx + 1"
        elif counts == "batches" and accumulates:
            change = "counts the optimizer's steps, not batches. Use trainer.fit_loop.total_batch_idx"
        else:
            continue
        for node in step_reads(project, cls):
            job.doubt(table.TRAINER_ATTRIBUTE, node, f"In Lightning 2, `global_step` {change}")
    if job.release.first_epoch:
        for node in (*project.attributes("current_epoch"), *project.lightning_calls("GradientAccumulationScheduler")):
            job.doubt(
                table.TRAINER_ATTRIBUTE, node, "This release counted epochs from 1. Lightning 2 counts them from 0"
            )
    if project.attributes("global_step"):
        job.note("During validation and at an epoch's end, `global_step` may be one more than it was.")
