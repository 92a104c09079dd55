"""The old rules for batches that are left over from accumulation. A callback keeps them, whatever the factor."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis.facts.fit_settings import accumulates_otherwise
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import stays_automatic
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_hook
from compat.tools.emit.loop_switches import accumulation_switches
from compat.tools.emit.switches import specialized
from compat.tools.registry import fixer

_DIFFERENCE = "The batches that are left over from accumulation at the end of an epoch now get a step of their own."


@fixer()
def rewrite(job: Job) -> None:
    for cls in trained_roots(job.project):
        if not (stays_automatic(job.project, cls) and accumulates_otherwise(job.project, cls)):
            continue
        with job.attempt(codes.TRAINER_ARGUMENT, step := cls.methods["training_step"]):
            if job.keeps_quirk(_DIFFERENCE, step):
                code = specialized("accumulation", accumulation_switches(job.release))
                callback = job.edit.helper("OldAccumulation", code, cls.node)
                add_hook(job, cls, f"def configure_callbacks(self):\n    return [{callback}()]")
