"""The first releases logged what the progress bar showed, so each run had a curve of its running loss."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis.facts.hooks import require_own_log, trained_roots
from compat.tools.analysis.facts.metrics import logged_by
from compat.tools.analysis.facts.optimizers import has_several_optimizers
from compat.tools.analysis.facts.trainers import trainers_of
from compat.tools.analysis.syntax import quoted
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import Phase, fixer


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project, release = job.project, job.release
    name = release.bar_loss_name
    lost = f"The running loss, `{name}`, no longer has a curve. To get one, pass the step's loss to self.log."
    for cls in trained_roots(project) if release.rows_hold_the_bar else ():
        step = cls.methods["training_step"]
        if name in logged_by(project, [cls]).names or not job.keeps_quirk(lost, step):
            continue
        accumulates = any(each.sets("accumulate_grad_batches") for each in trainers_of(project, cls))
        if accumulates or has_several_optimizers(project, cls):
            job.note(lost, step)
            continue
        with job.attempt(codes.LOG_DICT, step):
            require_own_log(cls)
            start, mean = (job.edit.helper(x, stock("progress_bar"), step) for x in ("running_loss", "average_loss"))
            line = f"self.log({quoted(name)}, round({mean}(self.trainer), 3), prog_bar=True)"
            extend_hook(job, cls, "on_train_start", f"{start}(self.trainer, window={release.running_loss_steps})")
            extend_hook(job, cls, "on_train_batch_end", line)
