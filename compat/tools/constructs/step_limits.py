"""`max_steps` counted batches. With several optimizers, Lightning 2 counts each one's step.

Such a module gets the base class `OptimizerLoop`, which counts as the release did.
"""

from __future__ import annotations

from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.facts.fit_settings import STEP_LIMITS
from compat.tools.analysis.facts.optimizers import may_step_several_times
from compat.tools.analysis.facts.trainers import Trainer, trainers_in
from compat.tools.registry import release_finder


def _limits(project: Project) -> Iterator[tuple[Trainer, str]]:
    trainers = [] if project.release.step_counts == "optimizer_steps" else trainers_in(project)
    return ((trainer, name) for trainer in trainers for name in STEP_LIMITS if trainer.may_set(name))


@release_finder
def find(project: Project) -> Iterator[RawFinding]:
    for trainer, name in _limits(project) if any(map(may_step_several_times, project.modules)) else ():
        message = f"Lightning 2 counts every optimizer's step towards `{name}`, so it is reached sooner"
        remedy = "the old number times the steps that a batch takes"
        yield RawFinding(codes.STEP_COUNTER, trainer.place_of(name), name, message, remedy, only_if_old=True)
