"""`DDPPlugin` and `DDPStrategy` allowed unused parameters by default, and took settings that are the Trainer's."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis.syntax import Argument, CannotRewrite, spreads
from compat.tools.editing.job import Job
from compat.tools.emit.strategies import DDP_CLASSES
from compat.tools.registry import fixer

_THE_TRAINERS = ("num_nodes", "sync_batchnorm")


@fixer()
def rewrite(job: Job) -> None:
    for call in job.project.lightning_calls(*DDP_CLASSES):
        with job.attempt(codes.TRAINER_ARGUMENT, call):
            if call.args or spreads(call):
                raise CannotRewrite("Pass these arguments by name. `find_unused_parameters` is no longer on by default")
            changes: dict[Argument, list[str]] = {each: [] for each in call.keywords if each.arg in _THE_TRAINERS}
            is_said = any(each.arg == "find_unused_parameters" for each in call.keywords)
            job.edit.arguments(call, changes, ["find_unused_parameters=True"] * (not is_said))
