"""`max_steps` counted batches. With several optimizers, Lightning 2 counts each one's step."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class
from compat.tools.migrate.facts.hooks import trained_roots
from compat.tools.migrate.facts.optimizers import has_several_optimizers, is_manual, optimizer_count
from compat.tools.migrate.facts.trainers import Trainer, is_trainer, trainers_in
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import Unsure, is_plain, literal, values_by_name

_LIMITS = ("max_steps", "min_steps")


def rewrite(job: Job) -> None:
    project = job.project
    if job.release.step_counts == "optimizer_steps":
        return
    for trainer in trainers_in(project):
        modules = [] if trainer.only_tests else trained_roots(project, trainer.modules)
        factors = {_steps_in_a_batch(job, cls) for cls in modules}
        for name in filter(trainer.may_set, _LIMITS) if factors - {1} else ():
            with job.attempt(codes.STEP_COUNTER, trainer.call):
                _multiply(job, trainer, name, factors.copy().pop() if len(factors) == 1 else None)
    if any(_steps_in_a_batch(job, cls) != 1 for cls in trained_roots(project)):
        for call in project.lightning_calls("ModelCheckpoint"):
            if literal(values_by_name(call, ()).get("every_n_train_steps", ast.Constant(None))) is not None:
                message = "`every_n_train_steps` counted batches, and now counts each optimizer's step. Multiply it"
                job.doubt(codes.STEP_COUNTER, call, message)


def _steps_in_a_batch(job: Job, cls: Class) -> int | None:
    if is_manual(job.project, cls):
        return None
    return optimizer_count(job.project, cls) if has_several_optimizers(job.project, cls) else 1


def _multiply(job: Job, trainer: Trainer, name: str, factor: int | None) -> None:
    given, value = trainer.given(name), trainer.value(name)
    assert given is not None
    is_read = any(is_trainer(job.project, each.value) for each in job.project.attributes(name))
    if factor is None or is_read or not (isinstance(value, int) or is_plain(given)):
        raise Unsure(f"`{name}` counted batches, and now counts each optimizer's step. Multiply it", given)
    code = job.edit.operand(given)
    unless_off = "" if isinstance(value, int) else f" if ({code} or 0) > 0 else {-1 if name == 'max_steps' else None}"
    job.edit.replace(given, f"{factor} * {code}{unless_off}")
