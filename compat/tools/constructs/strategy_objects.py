"""`DDPPlugin` and `DDPStrategy` allowed unused parameters by default, and took settings that are the Trainer's."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, spreads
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
            dropped = {each.value: () for each in call.keywords if each.arg in _THE_TRAINERS}
            is_said = "find_unused_parameters" in arguments_of(call)
            job.edit.arguments(call, dropped, ["find_unused_parameters=True"] * (not is_said))
