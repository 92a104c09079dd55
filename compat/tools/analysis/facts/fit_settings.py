"""The Trainer's settings that a module may be trained under."""

from __future__ import annotations

from compat.tools.analysis import Class, Project
from compat.tools.analysis.facts.optimizers import returns_listed_dicts, scheduler_intervals
from compat.tools.analysis.facts.trainers import trainer_attributes, trainer_calls, trainers_in, trainers_of
from compat.tools.analysis.syntax import UNKNOWN, arguments_of, is_nothing, is_set, last_name, parameter_names, text_of

ACCUMULATION, CLIPPING, TRUNCATION = "accumulate_grad_batches", "gradient_clip_val", "truncated_bptt_steps"
STEP_LIMITS = ("max_steps", "min_steps")


def may_train_with(project: Project, cls: Class, *settings: str) -> bool:
    """One of them may differ from its default. That holds for all, where a Trainer is built out of sight."""
    if not trainers_in(project) and trainer_calls(project, "fit"):
        return True
    if ACCUMULATION in settings and project.lightning_calls("GradientAccumulationScheduler"):
        return True
    is_assigned = any(map(is_set, trainer_attributes(project, *settings)))
    return is_assigned or any(each.may_set(name) for each in trainers_of(project, cls) for name in settings)


def may_use_ddp(project: Project, cls: Class) -> bool:
    """Also where no Trainer is in sight, since the module is then trained by other code."""
    trainers = trainers_of(project, cls)
    return not trainers or any(
        each.device_count is UNKNOWN or each.device_count > 1 or each.may_set("num_nodes") for each in trainers
    )


def goes_by_steps(project: Project, cls: Class) -> bool:
    """Lightning itself may act on `global_step`: to end the fit, to save a checkpoint, or to name one."""
    given = [arguments_of(call) for call in project.lightning_calls("ModelCheckpoint")]
    return may_train_with(project, cls, *STEP_LIMITS) or any(
        not is_nothing(each.get("every_n_train_steps")) or "{step" in (text_of(each.get("filename")) or "")
        for each in given
    )


def has_streams(project: Project) -> bool:
    return any(last_name(base) == "IterableDataset" for each in project.classes for base in each.node.bases)


def accumulates_otherwise(project: Project, cls: Class) -> bool:
    """It may accumulate gradients, and the release then stepped on other batches than Lightning 2 does."""
    release = project.release
    differs = not release.steps_on_leftover_batches or (
        has_streams(project) and release.stream_end != "ends_accumulation"
    )
    return differs and may_train_with(project, cls, ACCUMULATION)


def truncates(project: Project, cls: Class) -> bool:
    """The Trainer may cut its batches along time, and hand `hiddens` from one part to the next."""
    lasts = [parameter_names(step)[2:][-1:] for step in cls.definitions("training_step")]
    if not any(name != "optimizer_idx" for last in lasts for name in last):
        return False
    is_its_own = project.release.module_sets_truncation and cls.shadows(TRUNCATION)
    return is_its_own or any(each.may_set(TRUNCATION) for each in trainers_of(project, cls))


def listed_schedulers_wait(project: Project, cls: Class) -> bool:
    return project.release.dict_schedulers_need_validation and returns_listed_dicts(project, cls)


def may_skip_schedulers(project: Project, cls: Class) -> bool:
    """The release may have left its schedulers alone after an epoch that did not close with a validation."""
    release = project.release
    if release.schedulers_follow_epoch or release.schedulers_step_in_batch:
        return False
    if "epoch" not in scheduler_intervals(project, cls):
        return False
    rule = release.schedulers_without_closing_validation
    settings = ["check_val_every_n_epoch", *["val_check_interval"] * (rule == "no_validation")]
    skips = rule != "always" and bool(cls.definitions("validation_step")) and may_train_with(project, cls, *settings)
    return skips or listed_schedulers_wait(project, cls)
