"""When Lightning 2's `ModelCheckpoint` would save other weights than the release's."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence

from compat.releases import Release
from compat.tools.analysis import Class, Project, scope_of
from compat.tools.analysis.dicts import loose_content
from compat.tools.analysis.facts.metrics import log_calls, logged_by
from compat.tools.analysis.facts.monitors import (
    checkpoint_monitor_if_unset,
    holders_of,
    is_lost,
    may_be_auto,
    modules_for,
    monitor_set_by_result,
    passes_over_validations,
    uses_best_checkpoint,
)
from compat.tools.analysis.facts.trainers import Trainer, run_arguments
from compat.tools.analysis.syntax import (
    UNKNOWN,
    arguments_of,
    called_in,
    is_nothing,
    last_name,
    literal,
    parameter_names,
    spreads,
    text_of,
    texts_in,
    within,
)

_BY_SCHEDULE = ("every_n_epochs", "every_n_train_steps", "train_time_interval")
_IN_STATE_KEY = ("monitor", "mode", "every_n_val_epochs", "period", *_BY_SCHEDULE)
_LOGGING_HOOKS = ("training_step", "on_train_batch_end", "on_train_epoch_end", "on_validation_epoch_end")
_NEED_FOLDER = frozenset({"open", "listdir", "save", "savez", "savefig", "copy", "copyfile", "to_csv", "FileHandler"})
_CHANGE_WEIGHTS = frozenset({"load_state_dict", "restore", "copy_to", "copy_", "swap", "swap_weights"})


def saves_otherwise(project: Project, call: ast.Call, given: Mapping[str, ast.expr]) -> bool:
    """No arguments of Lightning 2's class would save the same files, or the text does not tell which."""
    release, modules = project.release, modules_for(project, call)
    values = {name: project.constant(value) for name, value in given.items()}
    period, skips = values.get("period", 1), any(map(passes_over_validations, holders_of(project, call)))
    if release.checkpoint_period_counts != "epoch_number" and (
        period is UNKNOWN or period > 1 or (period == 1 and skips)
    ):
        return True
    is_by_steps = not is_nothing(given.get("every_n_train_steps"))
    if any(checks_between_steps(each, is_by_steps=is_by_steps) for each in holders_of(project, call)):
        return True
    if makes_given_folder(release) and _relies_on_folder(project, call, given.get("filepath")):
        return True
    has_two_names = "filename" in given and values.get("prefix", "") != ""
    if has_two_names or values.get("save_best_only") is UNKNOWN or may_be_auto(project, given.get("mode")):
        return True
    monitor = values.get("monitor") or release.signatures["ModelCheckpoint"].defaults["monitor"]
    monitor = monitor_set_by_result(project, modules, "checkpoint_on") or monitor
    if any(may_save_unvalidated(each, monitor) for each in holders_of(project, call)):
        return True
    if monitor is None and release.implied_monitors:
        is_spelled = any("val_loss" in each.text or "}_loss" in each.text for each in project.sources)
        implied = checkpoint_monitor_if_unset(project, modules)
        if implied or (is_spelled and logged_by(project, modules).is_partial):
            return not is_always_there(
                project, holders_of(project, call), modules, implied or "val_loss"
            ) or timing_matters(project, modules, implied)
    elif isinstance(monitor, str) and modules and not release.checkpoint_requires_monitor:
        is_ranked = values.get("save_top_k", 1) not in (0, -1) or logged_by(project, modules).may_hold(monitor)
        if is_ranked and not is_lost(project, modules, monitor) and not is_always_there(project, [], modules, monitor):
            return True  # without its metric it only warned, where Lightning 2 raises an error
    return timing_matters(project, modules, monitor)


def checks_between_steps(trainer: Trainer, *, is_by_steps: bool = False) -> bool:
    """A checkpoint may fall due while gradients accumulate, where Lightning 2 passes over other ones than the release.

    A user can give any settings through flags or a configuration, which counts where the best file is used.
    """
    project = trainer.project
    if project.release.only_files_mark_step_as_saved or trainer.only_tests:
        return False
    is_open = trainer.spread is not None and uses_best_checkpoint(trainer)
    is_scheduled = bool(project.lightning_calls("GradientAccumulationScheduler"))
    accumulates = is_open or is_scheduled or trainer.may_set("accumulate_grad_batches")
    return accumulates and (is_by_steps or (trainer.validates and (is_open or trainer.may_set("val_check_interval"))))


def waits_for_validation(release: Release) -> bool:
    """A module with a `validation_step` was saved only after a validation, even if none ever ran."""
    return release.checkpoints_without_validation == "epoch_end" and not release.checkpoint_requires_monitor


def may_save_unvalidated(trainer: Trainer, monitor: object) -> bool:
    """With validation turned off the release had no best file, where Lightning 2 finds one by a metric of training."""
    is_of_training = not (isinstance(monitor, str) and monitor.startswith("val"))
    if not (waits_for_validation(trainer.project.release) and is_of_training and trainer.validates):
        return False
    return uses_best_checkpoint(trainer) and (trainer.spread is not None or not _surely_validates(trainer))


def may_be_dev_run(trainer: Trainer) -> bool:
    return trainer.spread is not None or trainer.may_set("fast_dev_run")


def saves_last_in_dev_runs(project: Project, call: ast.Call, given: Mapping[str, ast.expr]) -> bool:
    """Lightning 2.6 writes last.ckpt even under `fast_dev_run`, and a later fit may resume from that."""
    saves_last = project.constant(given.get("save_last"), None) not in (None, False)
    return saves_last and project.release.fast_dev_run_is_dry and any(map(may_be_dev_run, holders_of(project, call)))


def makes_given_folder(release: Release) -> bool:
    """`ModelCheckpoint` made its folder at once. Lightning 2 does so only as it saves."""
    return release.checkpoints_are_ranked and release.checkpoint_names != "joined"


def _relies_on_folder(project: Project, call: ast.Call, path: ast.expr | None) -> bool:
    """Further down, the script reads or writes in the callback's folder, and it makes no folder itself."""
    calls = list(scope_of(call).nodes(ast.Call))
    if path is None or any(last_name(each) in ("makedirs", "mkdir") for each in calls):
        return False
    users = [each for each in calls if last_name(each) in _NEED_FOLDER and each.lineno > call.lineno]
    return any(_path_parts(path) & _path_parts(each) or "dirpath" in _path_parts(each) for each in users)


def _path_parts(node: ast.expr) -> set[str]:
    """The last names and the first folders that it spells."""
    attributes = list(within(node, ast.Attribute))
    owners = {each.value for each in attributes} | {each.func for each in within(node, ast.Call)}
    names = {last_name(each) for each in (*attributes, *within(node, ast.Name)) if each not in owners}
    return names | {text.removeprefix("./").partition("/")[0] for text in texts_in(node)} - {""}


def is_always_there(project: Project, trainers: Sequence[Trainer], modules: Sequence[Class], monitor: str) -> bool:
    """Every module logs the metric under that very name in any configuration, and `trainers` do validate."""
    is_validated = monitor == "loss" or all(map(_surely_validates, trainers))
    return is_validated and bool(modules) and all(_always_logs(project, cls, monitor) for cls in modules)


def _surely_validates(trainer: Trainer) -> bool:
    fits = [run_arguments(run) for run in trainer.runs if last_name(run) == "fit"]
    has_own = bool(trainer.project.methods("val_dataloader", of=trainer.project.classes))
    trains_on_own = bool(trainer.project.methods("train_dataloader", of=trainer.project.classes))
    with_data = [each for each in fits if trains_on_own or each.keys() & {"train_dataloaders", "datamodule"}]
    has_loader = has_own or all("val_dataloaders" in each for each in with_data)
    return has_loader and trainer.value("limit_val_batches") not in (0, UNKNOWN)


def _always_logs(project: Project, cls: Class, name: str) -> bool:
    steps = cls.definitions("validation_step")
    has_several_loaders = any(len(parameter_names(step)) > 2 or step.args.vararg for step in steps)
    hooks = [*_LOGGING_HOOKS, *["validation_step"] * (not has_several_loaders)]  # which would add a suffix
    for function in cls.reached_from(*hooks):
        for call in log_calls(function) if project.class_of(function) in cls.lineage() else ():
            first = arguments_of(call, ("name",)).get("name")
            content = loose_content(project, first) if last_name(call) == "log_dict" else None
            names = [each.key for each in content.entries] if content else [text_of(first)]
            if name in names and project.statement_of(call) in function.body:
                return True
    return False


def timing_matters(project: Project, modules: Sequence[Class], monitor: object) -> bool:
    """The release saved as a validation ended. Lightning 2 waits for the epoch's end, and something changes by then."""
    release = project.release
    if release.checkpoint_timing_is_chosen != "never" or not any(x.definitions("validation_step") for x in modules):
        return False
    hooks = [hook for cls in modules for hook in cls.reached_from("on_validation_end")]
    if any(called_in(hook) & _CHANGE_WEIGHTS for hook in hooks):
        return True
    of_epoch = [call for cls in modules for hook in cls.definitions("on_train_epoch_end") for call in log_calls(hook)]
    for step in (step for cls in modules for step in cls.definitions("training_step")):
        of_epoch += [call for call in log_calls(step) if literal(arguments_of(call).get("on_step")) is False]
    return not release.checkpoint_requires_monitor and any(monitor in texts_in(call) for call in of_epoch)


def last_goes_stale(project: Project, call: ast.Call, given: Mapping[str, ast.expr]) -> bool:
    """Lightning 2.6 renews last.ckpt only when the callback has just saved another file, and never another run's."""
    release = project.release
    if project.constant(given.get("save_last"), None) in (None, False):
        return False
    kept = project.constant(given.get("save_top_k"), 1)
    monitor = release.signatures["ModelCheckpoint"].defaults["monitor"] or not is_nothing(given.get("monitor"))
    is_ranked = kept != -1 and (monitor or checkpoint_monitor_if_unset(project, modules_for(project, call)))
    is_periodic = not given.keys().isdisjoint(_BY_SCHEDULE) and not release.last_file_keeps_schedule
    has_own_folder = not (is_nothing(given.get("dirpath")) and is_nothing(given.get("filepath")))
    return bool(is_ranked) or kept == 0 or is_periodic or (has_own_folder and not release.last_file_is_versioned)


def equal_state_keys(trainer: Trainer) -> Iterator[ast.Call]:
    """The checkpoint callbacks that differ from an earlier one in nothing by which Lightning 2 tells states apart."""
    project, listed, seen = trainer.project, trainer.given("callbacks"), set()
    for call in map(project.value_of, getattr(project.value_of(listed), "elts", []) if listed else []):
        if isinstance(call, ast.Call) and project.lightning_name(call.func) == "ModelCheckpoint" and not spreads(call):
            given = arguments_of(call, project.release.signatures["ModelCheckpoint"].names)
            key = tuple(ast.dump(given[name]) if name in given else None for name in _IN_STATE_KEY)
            if key in seen:
                yield call
            seen.add(key)
