"""Quirks of the first `self.log`, that of 0.10 and 1.0, in what the logger got."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.metrics import LAST_BATCH_LOG, log_calls, logs_made_by, looked_up
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, last_name, literal, quoted, receiver_of, text_of
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import block, extend_hook
from compat.tools.registry import Phase, fixer


@fixer(Phase.SPELL_OUT)
def keep_mean_for_callbacks(job: Job) -> None:
    """Of a name that both the step and the epoch end logged, 1.0 gave callbacks the first and the logger the second."""
    project, release = job.project, job.release
    if not release.has_self_log or release.logs_by_hook or release.logs_last_evaluation_batch:
        return
    for cls, hook in project.methods("validation_epoch_end"):
        means = {text_of(call.args[0]) for call in logs_made_by(project, cls, "validation_step") if call.args}
        for call in (each for each in log_calls(hook) if each.args and isinstance(project.parent(each), ast.Expr)):
            name, statement = text_of(call.args[0]), project.statement_of(call)
            difference = f"Callbacks get this `{name}`. They got the mean of the one that the step logs."
            if name in means & looked_up(project) and len(call.args) > 1 and job.keeps_quirk(difference, call):
                with job.attempt(codes.FIT_ARGUMENT, call):
                    values = f"{{{quoted(name)}: float({job.edit.code(call.args[1])})}}"
                    row = f"logger.log_metrics({values}, self.global_step)"
                    loop = block("for logger in [] if self.trainer.sanity_checking else self.loggers", row)
                    job.edit.instead(statement, f"# Callbacks go by the mean of the step's values.\n{loop}")
                    _keep_from_logger(job, cls, name)


def _keep_from_logger(job: Job, cls: Class, name: str | None) -> None:
    for call in logs_made_by(job.project, cls, "validation_step"):
        if call.args and text_of(call.args[0]) == name and len(call.args) < 4:
            given = arguments_of(call)
            if literal(given.get("on_step"), False) is False:
                job.edit.arguments(call, {given["logger"]: ()} if "logger" in given else {}, ["logger=False"])


@fixer(Phase.SPELL_OUT, after=[keep_mean_for_callbacks])
def keep_last_batch(job: Job) -> None:
    project = job.project
    if not job.release.logs_last_evaluation_batch:
        return
    steps = ("validation_step", "test_step", "validation_step_end", "test_step_end")
    for call in dict.fromkeys(call for cls in project.modules for call in logs_made_by(project, cls, *steps)):
        if any(literal(arguments_of(call).get(name)) is False for name in ("logger", "on_epoch")):
            continue
        with job.attempt(codes.FIT_ARGUMENT, call):
            if job.keeps_quirk(
                "The logger now gets the mean of this value over the batches. Before, it got the last batch's value.",
                call,
            ):
                if len(call.args) > 2 + (last_name(call) == "log"):
                    raise CannotRewrite("`migrate` has to rewrite the options of this logging call. Pass them by name")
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
