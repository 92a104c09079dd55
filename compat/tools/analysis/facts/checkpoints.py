"""When Lightning 2's `ModelCheckpoint` would save other weights than the release's."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence

from compat.tools.analysis import Class, Project
from compat.tools.analysis.facts.metrics import log_calls, logged_by
from compat.tools.analysis.facts.monitors import (
    checkpoint_monitor_if_unset,
    holders_of,
    is_lost,
    may_be_auto,
    modules_for,
    monitor_set_by_result,
    passes_over_validations,
)
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import UNKNOWN, arguments_of, called_in, is_nothing, literal, spreads, texts_in

_BY_SCHEDULE = ("every_n_epochs", "every_n_train_steps", "train_time_interval")
_IN_STATE_KEY = ("monitor", "mode", "every_n_val_epochs", "period", *_BY_SCHEDULE)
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
    has_two_names = "filename" in given and values.get("prefix", "") != ""
    if has_two_names or values.get("save_best_only") is UNKNOWN or may_be_auto(project, given.get("mode")):
        return True
    monitor = values.get("monitor") or release.signatures["ModelCheckpoint"].defaults["monitor"]
    monitor = monitor_set_by_result(project, modules, "checkpoint_on") or monitor
    if monitor is None:
        logged = logged_by(project, modules)
        is_spelled = any("val_loss" in each.text or "}_loss" in each.text for each in project.sources)
        if release.implied_monitors and logged.is_partial and "val_loss" not in logged.names and is_spelled:
            return True
    elif isinstance(monitor, str) and modules and not release.checkpoint_requires_monitor:
        is_unseen = not logged_by(project, modules).may_hold(monitor) and not is_lost(project, modules, monitor)
        if is_unseen and values.get("save_top_k", 1) not in (0, -1):
            return True  # it only warned, and saved nothing
    return timing_matters(project, modules, monitor)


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
    """Lightning 2.6 renews last.ckpt only when the callback has just saved another file."""
    release = project.release
    if project.constant(given.get("save_last"), None) in (None, False):
        return False
    kept = project.constant(given.get("save_top_k"), 1)
    monitor = release.signatures["ModelCheckpoint"].defaults["monitor"] or not is_nothing(given.get("monitor"))
    is_ranked = kept != -1 and (monitor or checkpoint_monitor_if_unset(project, modules_for(project, call)))
    is_periodic = not given.keys().isdisjoint(_BY_SCHEDULE) and not release.last_file_keeps_schedule
    return bool(is_ranked) or kept == 0 or is_periodic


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
