"""Two quirks of the first `self.log`, that of 0.10 to 1.0.1, in what the logger got."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.metrics import LAST_BATCH_LOG, logs_made_by
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, last_name, literal, receiver_of
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import Phase, fixer


@fixer(Phase.SPELL_OUT)
def keep_last_batch(job: Job) -> None:
    project = job.project
    if not job.release.logs_last_evaluation_batch:
        return
    steps = ("validation_step", "test_step", "validation_step_end", "test_step_end")
    for call in dict.fromkeys(call for cls in project.modules for call in logs_made_by(project, cls, *steps)):
        if any(literal(arguments_of(call).get(name)) is False for name in ("logger", "on_epoch")):
            continue
        with job.attempt(codes.FIT_ARGUMENT, call):
            if job.keeps_quirk("The logger gets the mean of this value. It got the last batch's.", call):
                if len(call.args) > 2 + (last_name(call) == "log"):
                    raise CannotRewrite("These options have to be rewritten. Pass them by name")
                job.edit.wrap(
                    receiver_of(call), f"{job.edit.helper(LAST_BATCH_LOG, stock('logging_quirks'), call)}(", ")"
                )


@fixer(Phase.LOOP)
def keep_bare_names(job: Job) -> None:
    project = job.project
    for cls in trained_roots(project) if job.release.shows_bare_forked_name else ():
        given = {call: arguments_of(call) for call in logs_made_by(project, cls, "training_step")}
        forks = [
            call
            for call, options in given.items()
            if literal(options.get("on_epoch"), None) and literal(options.get("on_step")) is not False
        ]
        difference = "This value keeps its curves ending in _step and _epoch, and loses the one that mixed the two."
        if forks and job.keeps_quirk(difference, forks[0]):
            step = cls.methods["training_step"]
            with job.attempt(codes.FIT_ARGUMENT, step):
                helper = job.edit.helper("log_bare_names", stock("logging_quirks"), step)
                extend_hook(job, cls, "on_train_batch_end", f'{helper}(self, "_step")', after=step)
                extend_hook(job, cls, "on_train_epoch_end", f'{helper}(self, "_epoch")', after=step)
