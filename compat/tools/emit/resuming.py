"""The arguments of the callbacks in `helpers/resuming.py`."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from compat.tools.analysis import Class, Project
from compat.tools.analysis.facts.optimizers import PLATEAU, has_loop_base, is_manual
from compat.tools.analysis.facts.resumes import loads_resumed_file, may_resume, saves_within_epochs
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import (
    last_name,
    parameter_names,
    quoted,
    receiver_of,
    returns_of,
    same,
    texts_in,
    words_in,
)
from compat.tools.editing.job import Job

_OTHER_PLACE = "A resumed fit may go on at another batch, or with its schedulers a step apart from where they were."
_OTHER_MEMORY = "After a resume, another checkpoint may count as the best, and an early stop may come at another epoch."


def resume_arguments(project: Project, path: str, runs: Sequence[ast.Call]) -> str:
    """Those of `ResumeFrom`, for a Trainer with these calls. Without any, it may make calls that cannot be seen."""
    release = project.release
    loads = [loads_resumed_file(project, run) for run in runs if last_name(run) == "test"]
    options = {
        "once": release.resumes_once or (any(loads) and not all(loads)),  # the others follow the fit
        "in_tests": any(loads) if runs else "restore" in release.test_stages,
        "if_exists": release.missing_checkpoint_starts_afresh,
    }
    return ", ".join([path, *(f"{name}=True" for name, is_on in options.items() if is_on)])


def resume_callbacks(job: Job, trainer: Trainer, place: ast.AST, *, is_unsure: bool = False) -> list[tuple[str, str]]:
    """The callbacks that have a fit go on from this Trainer's files as it did, each with its arguments.

    With `is_unsure`, the Trainer may have settings that the text does not show.
    """
    if trainer.only_tests or not (is_unsure or may_resume(job.project)):
        return []
    found = _resume_point(job, trainer, place, is_unsure), _monitors(job, trainer, place)
    return [each for each in found if each]


def _monitors(job: Job, trainer: Trainer, place: ast.AST) -> tuple[str, str] | None:
    project, release = job.project, job.release
    ranks = any("ModelCheckpoint" in each.text for each in project.sources) or bool(release.implied_monitors)
    ranks = ranks and not release.ranking_needs_same_folder
    stops = any("EarlyStopping" in each.text for each in project.sources) or trainer.may_set("early_stop_callback")
    stops = stops or bool(trainer.default("early_stop_callback"))
    arguments = ["keeps_ranking=True"] * release.checkpoint_state_holds_ranking
    if stops and release.saved_callback_state == "best_and_wait":
        arguments.append('stopping="afresh"')
    elif not release.checkpoint_callbacks_go_last and _saves_ahead_of_early_stop(trainer):
        arguments.append('stopping="before"')
    return ("ResumeMonitors", ", ".join(arguments)) if ranks and job.keeps_quirk(_OTHER_MEMORY, place) else None


def _saves_ahead_of_early_stop(trainer: Trainer) -> bool:
    project, listed = trainer.project, trainer.given("callbacks")
    entries = [each for value in project.values_of(listed) for each in getattr(value, "elts", [])] if listed else []
    if isinstance(listed, ast.Name):
        entries += [each for call in project.calls("append") if same(receiver_of(call), listed) for each in call.args]
    made = [value for each in entries for value in project.values_of(each) if isinstance(value, ast.Call)]
    names = [project.lightning_name(each.func) for each in made]
    return "EarlyStopping" in names and "ModelCheckpoint" in names[: names.index("EarlyStopping")]


def _resume_point(job: Job, trainer: Trainer, place: ast.AST, is_unsure: bool) -> tuple[str, str] | None:
    project, release = job.project, job.release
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
        may_be_cut = release.saves_epoch_cut_by_max_steps and (is_unsure or trainer.may_set("max_steps"))
        arguments += ["repeats_cut_epoch=True"] * (may_be_cut and bool(project.calls("save_checkpoint")))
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
