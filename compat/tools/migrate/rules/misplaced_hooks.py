"""Hooks of callbacks or of later releases on a half-migrated module, where they may never have been meant to run."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.migrate.job import Job

# The other hooks that a release lacked are those that half-migrated code has on purpose.
_EASILY_MISPLACED = (
    *("setup", "teardown", "prepare_data", "on_before_zero_grad", "on_fit_start", "on_fit_end"),
    *(f"on_{stage}_{moment}" for stage in ("train", "validation", "test") for moment in ("start", "end")),
)


def rewrite(job: Job) -> None:
    names = [name for name in _EASILY_MISPLACED if name not in job.release.module_hooks]
    for _, method in job.project.methods(*names):
        message = (
            f"Release {job.release.version} never called `{method.name}`, and Lightning 2 does. Rename or remove it"
        )
        job.doubt(codes.REMOVED_HOOK, method, message)
