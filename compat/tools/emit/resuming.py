"""The arguments of the callbacks in `helpers/resuming.py`."""

from __future__ import annotations

import ast

from compat.releases import Release
from compat.tools.analysis.facts.optimizers import PLATEAU
from compat.tools.analysis.facts.resumes import may_resume, saves_within_epochs
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import quoted, words_in
from compat.tools.editing.job import Job

_OTHER_PLACE = "A resumed fit goes on where its checkpoint was saved, with every scheduler step, and not as it did."


def resume_arguments(release: Release, path: str, *, in_tests: bool) -> str:
    """Those of `ResumeFrom`."""
    options = {
        "once": release.resumes_once,
        "in_tests": in_tests and "restore" in release.test_stages,
        "if_exists": release.missing_checkpoint_starts_afresh,
    }
    return ", ".join([path, *(f"{name}=True" for name, is_on in options.items() if is_on)])


def next_epoch_arguments(job: Job, trainer: Trainer, place: ast.AST, *, is_unsure: bool = False) -> str | None:
    """Those of `ResumeAtNextEpoch`. None if Lightning 2 resumes from this Trainer's files as the release did."""
    project, release = job.project, job.release
    if release.saves_loops or not release.saved_counters_lead or trainer.only_tests:
        return None
    is_within = is_unsure or saves_within_epochs(trainer)
    hooks = [hook for cls in trainer.modules for hook in cls.reached_from("configure_optimizers")]
    words = {word.lower() for hook in hooks for word in words_in(hook)}
    has_schedulers = any("sched" in word or word.endswith("lr") for word in words if word != "lr")
    stages, lagging = release.after_batch, ["epoch"] * release.schedulers_follow_epoch
    if stages[-1] == "step_schedulers":
        lagging += ["step"] if "validate" in stages else ["within"] * is_within
    is_plateau_first = "validate_at_end" in release.after_epoch and any(
        PLATEAU in each.text for each in project.sources
    )
    arguments = [f"lagging=({', '.join(map(quoted, lagging))}{',' * (len(lagging) == 1)})"] * bool(lagging)
    arguments = arguments * has_schedulers + ["plateau_first=True"] * is_plateau_first
    is_needed = (is_unsure or may_resume(project)) and (is_within or bool(arguments))
    return ", ".join(arguments) if is_needed and job.keeps_quirk(_OTHER_PLACE, place) else None
