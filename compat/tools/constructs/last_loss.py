"""Callbacks saw each batch's `loss` unasked. Where one watches it, the module now logs it."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis.facts.hooks import require_own_log, trained_roots
from compat.tools.analysis.facts.metrics import logged_by, looked_up
from compat.tools.analysis.facts.monitors import default_checkpoint_monitor
from compat.tools.analysis.facts.trainers import Trainer, trainers_of
from compat.tools.analysis.syntax import literal, parameter_names
from compat.tools.constructs import optimizer_idx
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import fixer


@fixer(after=[optimizer_idx.rewrite])
def rewrite(job: Job) -> None:
    project = job.project
    if not job.release.returned_dicts_reach_callbacks:
        return
    is_read = "loss" in looked_up(project)
    for cls in trained_roots(project):
        defaults = [each for each in trainers_of(project, cls) if _may_have_default(each)]
        is_watched = is_read or any(default_checkpoint_monitor(each) == "loss" for each in defaults)
        if is_watched and "loss" not in logged_by(project, [cls]).names:
            hooks = cls.definitions("on_train_batch_end")
            outputs = next((name for hook in hooks for name in parameter_names(hook)), "outputs")
            with job.attempt(codes.MONITOR_KEY, cls.methods["training_step"]):
                require_own_log(cls)
                line = f'self.log("loss", {outputs}["loss"], prog_bar=True, logger=False)'
                extend_hook(job, cls, "on_train_batch_end", line, after=cls.methods["training_step"])


def _may_have_default(trainer: Trainer) -> bool:
    given, project = trainer.given("checkpoint_callback"), trainer.project
    values = [] if given is None else project.values_of(given)
    return not values or any(literal(each) not in (None, False) and not project.instance_of(each) for each in values)
