"""`max_steps` counted batches. With several optimizers, Lightning 2 counts each one's step."""

from __future__ import annotations

from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding
from compat.tools.analysis.facts.counters import STEP_LIMITS
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import (
    has_several_optimizers,
    is_manual,
    may_step_several_times,
    optimizer_count,
)
from compat.tools.analysis.facts.trainers import Trainer, trainer_attributes, trainers_in
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, is_nothing, is_plain
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer, release_finder


def _limits(project: Project) -> Iterator[tuple[Trainer, str]]:
    trainers = [] if project.release.step_counts == "optimizer_steps" else trainers_in(project)
    return ((trainer, name) for trainer in trainers for name in STEP_LIMITS if trainer.may_set(name))


@release_finder
def find(project: Project) -> Iterator[RawFinding]:
    for trainer, name in _limits(project) if any(map(may_step_several_times, project.modules)) else ():
        message = f"Lightning 2 counts every optimizer's step towards `{name}`, so it is reached sooner"
        remedy = "the old number times the steps that a batch takes"
        yield RawFinding(codes.STEP_COUNTER, trainer.place_of(name), name, message, remedy, only_if_old=True)


@fixer(Phase.REVIEW)
def rewrite(job: Job) -> None:
    project = job.project
    for trainer, name in _limits(project):
        modules = [] if trainer.only_tests else trained_roots(project, trainer.modules)
        factors = {_steps_in_a_batch(job, cls) for cls in modules}
        if factors - {1}:
            with job.attempt(codes.STEP_COUNTER, trainer.place_of(name)):
                _multiply(job, trainer, name, factors.pop() if len(factors) == 1 else None)
    counts_batches = job.release.step_counts != "optimizer_steps"
    if counts_batches and any(_steps_in_a_batch(job, cls) != 1 for cls in trained_roots(project)):
        for call in project.lightning_calls("ModelCheckpoint"):
            if not is_nothing(arguments_of(call).get("every_n_train_steps")):
                message = "`every_n_train_steps` counted batches, and now counts each optimizer's step. Multiply it"
                job.todo(codes.STEP_COUNTER, call, message)


def _steps_in_a_batch(job: Job, cls: Class) -> int | None:
    if is_manual(cls):
        return None
    return optimizer_count(job.project, cls) if has_several_optimizers(job.project, cls) else 1


def _multiply(job: Job, trainer: Trainer, name: str, factor: int | None) -> None:
    given, value = trainer.arguments[name], trainer.value(name)
    is_read = trainer_attributes(job.project, name)
    if factor is None or is_read or not (isinstance(value, int) or is_plain(given)):
        raise CannotRewrite(f"`{name}` counted batches, and now counts each optimizer's step. Multiply it", given)
    code = job.edit.operand(given)
    unless_off = "" if isinstance(value, int) else f" if ({code} or 0) > 0 else {-1 if name == 'max_steps' else None}"
    job.edit.replace(given, f"{factor} * {code}{unless_off}")
