"""`terminate_on_nan` and `track_grad_norm` become hooks of the module."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis import Class
from compat.tools.analysis.facts.hooks import require_own_log, trained_roots
from compat.tools.analysis.facts.trainers import trainers_in, trainers_of
from compat.tools.analysis.syntax import UNKNOWN, quoted
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_hook
from compat.tools.registry import fixer

_HOOKS = {"terminate_on_nan": "on_before_backward", "track_grad_norm": "on_before_optimizer_step"}
_STOP = """def on_before_backward(self, loss):
    if not loss.isfinite().all():
        raise ValueError(f"The loss is {loss}")"""


@fixer()
def rewrite(job: Job) -> None:
    trainers = [each for each in trainers_in(job.project) if not each.only_tests]
    roots = [cls for cls in trained_roots(job.project) if trainers_of(job.project, cls)]
    for setting, hook in _HOOKS.items() if job.release.hooks_can_watch_gradients and roots else ():
        # The hook serves every Trainer, so they have to agree.
        value, *others = {each.value(setting) if each.may_set(setting) else None for each in trainers}
        if others or not value or value is UNKNOWN or any(cls.definitions(hook) for cls in roots):
            continue
        with job.attempt(codes.TRAINER_ARGUMENT, trainers[0].call):
            for cls in roots:
                code = _STOP if setting == "terminate_on_nan" else _norms(job, cls, value)
                add_hook(job, cls, code)
            for each in trainers:
                job.edit.arguments(each.call, {each.arguments[setting]: ()})


def _norms(job: Job, cls: Class, order: object) -> str:
    require_own_log(cls)
    job.note("The curves of `track_grad_norm` have new names, such as grad_2.0_norm_total.")
    measure = job.edit.lightning_name("utilities.grad_norm", cls.node)
    return f"def on_before_optimizer_step(self, optimizer):\n    self.log_dict({measure}(self, {quoted(order)}))"
