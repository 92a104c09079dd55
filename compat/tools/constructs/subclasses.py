"""Subclasses of the Trainer and of Lightning's own callbacks, whose insides have changed."""

from __future__ import annotations

from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import OLD_PACKAGE, Project, RawFinding, Role, base_name, lightning2
from compat.tools.analysis.classes import PROGRESS_BARS
from compat.tools.analysis.facts.hooks import members
from compat.tools.analysis.syntax import words_in
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, finder, fixer

_MADE_TO_EXTEND = ("Callback", "LightningModule", "LightningDataModule", "BasePredictionWriter", "Checkpoint")
_GONE_FROM_BARS = frozenset({"main_progress_bar", "main_progress_bar_id", "train_batch_idx", "val_batch_idx"})


@finder
def find(project: Project) -> Iterator[RawFinding]:
    remedy = "the same code in the module's hooks or a callback"
    for name, node in (each for cls in project.with_role(Role.TRAINER) for each in members(cls)):
        if lightning2.lacks_method(name):
            message = f"Lightning 2's Trainer never calls `{name}`"
            yield RawFinding(codes.TRAINER_ATTRIBUTE, node, name, message, remedy, silent=True, fixable=False)


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    for cls in job.project.classes:
        base = base_name(cls)
        is_direct = cls.lightning_base in cls.bases and cls.lightning_base.startswith(OLD_PACKAGE)
        is_same_bar = (
            job.release.bar_has_get_metrics and base in PROGRESS_BARS and not words_in(cls.node) & _GONE_FROM_BARS
        )
        if is_direct and cls.role not in (None, Role.LOGGER) and base not in _MADE_TO_EXTEND and not is_same_bar:
            rule = codes.TRAINER_ARGUMENT if cls.role is Role.TRAINER else codes.CALLBACK_ARGUMENT
            message = f"Lightning 2's {base} has other defaults and methods. Port this class, and its calls"
            job.todo(rule, cls.node, message)
