"""Methods that the release never called. A single `self.log` makes a run call them, and so does the switch."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.dormant import dormant_hooks
from compat.tools.migrate.job import Job


def rewrite(job: Job) -> None:
    for _, method in dormant_hooks(job.project.sources, job.project.index, job.release):
        if not job.is_ignored(codes.REMOVED_HOOK, method) or not job.selects(codes.REMOVED_HOOK):
            message = f"Release {job.release.version} never called `{method.name}`, and Lightning 2 does"
            job.doubt(codes.UNCALLED_HOOK, method, f"{message}. Rename or remove it")
