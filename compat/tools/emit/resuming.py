"""The arguments of the callbacks in `helpers/resuming.py`."""

from __future__ import annotations

import ast

from compat.releases import Release
from compat.tools.analysis import Class
from compat.tools.analysis.facts.optimizers import PLATEAU, has_loop_base, is_manual
from compat.tools.analysis.facts.resumes import may_resume, saves_within_epochs
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import parameter_names, quoted, returns_of, texts_in, words_in
from compat.tools.editing.job import Job

_OTHER_PLACE = "A resumed fit may go on at another batch, or with its schedulers a step apart from where they were."


def resume_arguments(release: Release, path: str, *, in_tests: bool) -> str:
    """Those of `ResumeFrom`."""
    options = {
        "once": release.resumes_once,
        "in_tests": in_tests and "restore" in release.test_stages,
        "if_exists": release.missing_checkpoint_starts_afresh,
    }
    return ", ".join([path, *(f"{name}=True" for name, is_on in options.items() if is_on)])


def resume_point(job: Job, trainer: Trainer, place: ast.AST, *, is_unsure: bool = False) -> tuple[str, str] | None:
    """The callback that has a fit go on from this Trainer's files as it did, and its arguments. None if none is needed.

    With `is_unsure`, the Trainer may have settings that the text does not show.
    """
    project, release = job.project, job.release
    if trainer.only_tests or not (is_unsure or may_resume(project)):
        return None
    is_within = is_unsure or saves_within_epochs(trainer)
    hooks = [hook for cls in trainer.modules for hook in cls.reached_from("configure_optimizers")]
    words = {word.lower() for hook in hooks for word in (*words_in(hook), *texts_in(hook))}
    has_schedulers = any("sched" in word or word.endswith("lr") for word in words if word != "lr")
    has_schedulers = has_schedulers or any(isinstance(x.value, ast.Tuple) for hook in hooks for x in returns_of(hook))
    if release.saves_loops:
        steps_twice = release.resumed_epoch_steps_schedulers_again and has_schedulers and is_within
        steps_twice = steps_twice and not any(map(_was_manual, trainer.modules))
        name, arguments = "ResumeAtSameBatch", ["steps_twice=True"] * steps_twice
        is_needed = steps_twice or is_unsure or trainer.may_set("max_steps")
    else:
        name, arguments = "ResumeAtNextEpoch", _scheduler_options(job, is_within) * has_schedulers
        arguments += ["repeats_epoch=True"] * (not release.saved_counters_lead)
        is_needed = is_within or bool(arguments)
    return (name, ", ".join(arguments)) if is_needed and job.keeps_quirk(_OTHER_PLACE, place) else None


def _was_manual(cls: Class) -> bool:
    """It stepped its schedulers itself, and not only since the switch gave its optimizers' turns to it."""
    takes_turns = any("optimizer_idx" in parameter_names(each) for x in cls.family for each in x.methods.values())
    return is_manual(cls) and not has_loop_base(cls) and not takes_turns


def _scheduler_options(job: Job, is_within: bool) -> list[str]:
    project, release = job.project, job.release
    stages, lagging = release.after_batch, ["epoch"] * release.schedulers_follow_epoch
    if stages[-1] == "step_schedulers":
        lagging += ["step"] if "validate" in stages else ["within"] * is_within
    is_plateau_first = "validate_at_end" in release.after_epoch and any(
        PLATEAU in each.text for each in project.sources
    )
    arguments = [f"lagging=({', '.join(map(quoted, lagging))}{',' * (len(lagging) == 1)})"] * bool(lagging)
    return arguments + ["plateau_first=True"] * is_plateau_first
