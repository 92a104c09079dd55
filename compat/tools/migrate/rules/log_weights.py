"""An epoch mean of `self.log` in training was plain. Lightning 2 weights it by rows unless told otherwise."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.migrate.facts.hooks import reached_from
from compat.tools.migrate.facts.metrics import log_calls
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import literal, spreads, values_by_name


def rewrite(job: Job) -> None:
    if job.release.training_batch_weight != "one":
        return
    for cls, step in job.project.methods("training_step"):
        shared = set(reached_from(cls, "validation_step", "test_step"))
        for function in reached_from(cls, "training_step"):
            for call in log_calls(function) if job.project.class_of(function) is cls else ():
                given = values_by_name(call, ())
                if (
                    literal(given.get("on_epoch")) is not True
                    or given.keys() & {"batch_size", "reduce_fx"}
                    or spreads(call)
                ):
                    continue
                with job.attempt(codes.FIT_ARGUMENT, call):
                    is_shared = function in shared and function is not step
                    job.edit.arguments(
                        call, {}, ["batch_size=1 if self.training else None" if is_shared else "batch_size=1"]
                    )
