"""What a checkpoint or an early stop really watched, and how to keep that metric there."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import Any

from compat.diagnostics import Rule
from compat.releases.behaviour.monitors import looks_maximised
from compat.tools.analysis import Class, Project, RawFinding
from compat.tools.analysis.facts.callback_lists import calls_behind
from compat.tools.analysis.facts.calls import Construction
from compat.tools.analysis.facts.configs import yaml_items
from compat.tools.analysis.facts.flags import flag_behind
from compat.tools.analysis.facts.metrics import logged_by
from compat.tools.analysis.facts.trainers import Trainer, run_arguments, trainers_in
from compat.tools.analysis.syntax import UNKNOWN, is_nothing, last_name, text_of, texts_in


def holders_of(project: Project, callback: ast.Call) -> list[Trainer]:
    """The Trainers whose arguments hold `callback`; all of them, if none can be seen to."""
    trainers = trainers_in(project)
    return [each for each in trainers if callback in calls_behind(project, each.call)] or trainers


def listed_calls(trainer: Trainer) -> set[ast.Call]:
    """Those that may build an entry of its `callbacks`."""
    listed = trainer.given("callbacks")
    return set() if listed is None else calls_behind(trainer.project, listed)


def modules_for(project: Project, callback: ast.Call) -> list[Class]:
    return list(dict.fromkeys(cls for each in holders_of(project, callback) for cls in each.modules)) or project.modules


def monitor_set_by_result(project: Project, modules: Sequence[Class], kind: str) -> str | None:
    """`kind` is "checkpoint_on" or "early_stop_on". In 0.9 such a value took the place of any monitor."""
    names = logged_by(project, modules).names if project.release.monitors_follow_results else frozenset()
    return next((name for name in (f"val_{kind}", kind) if name in names), None)


def is_lost(project: Project, modules: Sequence[Class], monitor: str) -> bool:
    """The modules name that metric, as in a returned dict, but log nothing under its name."""
    is_named = any(monitor in texts_in(each.node) for cls in modules for each in cls.lineage())
    return is_named and not logged_by(project, modules).may_hold(monitor)


def stopping_monitor(project: Project, modules: Sequence[Class], written: Any) -> Any:
    """What an early stop that names `written` went by."""
    names = logged_by(project, modules).names
    is_alias = written == "early_stop_on" and written not in names and "val_loss" in names
    return monitor_set_by_result(project, modules, "early_stop_on") or ("val_loss" if is_alias else written)


def passes_over_validations(trainer: Trainer) -> bool:
    """Some releases looked at only the first validation of each epoch for a checkpoint."""
    return trainer.project.release.checkpoint_period_counts == "epochs_since" and trainer.may_set("val_check_interval")


def checkpoint_monitor_if_unset(project: Project, modules: Sequence[Class]) -> str | None:
    """What a checkpoint with no monitor settled on, from 0.10."""
    names = logged_by(project, modules).names if "val_loss" in project.release.implied_monitors else ()
    return next((name for name in ("val_loss", "checkpoint_on") if name in names), None)


def default_checkpoint_monitor(trainer: Trainer) -> str | None:
    project, rule = trainer.project, trainer.project.release.default_checkpoint_monitor
    if rule == "unset" or project.release.has_v1_monitors:
        return checkpoint_monitor_if_unset(project, trainer.modules)
    fallback = "loss" if rule == "loss" or (rule == "by_validation" and not trainer.validates) else "val_loss"
    return monitor_set_by_result(project, trainer.modules, "checkpoint_on") or fallback


def uses_best_checkpoint(trainer: Trainer) -> bool:
    project = trainer.project
    is_tested = any("model" not in run_arguments(run) for run in trainer.runs)
    is_read = bool(project.attributes("best_model_path", "best_k_models"))
    return is_read or (is_tested and project.release.test_loads_best_checkpoint)


def is_own_checkpoint(project: Project, path: ast.expr | None) -> bool:
    """If it is a file at all, this very run wrote it, so it can be trusted with hyperparameters of any class."""
    values = [] if path is None else project.values_of(path)
    values = [part for each in values for part in (each.values if isinstance(each, ast.BoolOp) else [each])]
    values = [part for each in values for part in ([each.body, each.orelse] if isinstance(each, ast.IfExp) else [each])]
    values = [each for each in values if not is_nothing(each)]
    return bool(values) and all(
        text_of(each) == "best" or last_name(each) in ("best_model_path", "last_model_path") for each in values
    )


def own_schedulers(project: Project) -> list[Class]:
    return [cls for cls in project.classes if any(".lr_scheduler." in base for base in cls.foreign_bases())]


def has_objects_in_state(project: Project) -> bool:
    """Apart from the hyperparameters, its checkpoints may hold more than plain values, such as NumPy's."""
    hooks = project.methods(
        "on_save_checkpoint", "saved_state", "state_dict", of=[*project.modules, *project.callbacks]
    )
    computes_rates = any(name.startswith("numpy") for name in project.imports)  # a rate may then be its scalar
    return bool(hooks or computes_rates or own_schedulers(project))


def saves_objects(project: Project) -> bool:
    return bool(project.calls("save_hyperparameters")) or has_objects_in_state(project)


def may_be_auto(project: Project, mode: ast.expr | None) -> bool:
    """`mode` cannot be read, and the project shows that "auto" is among its values."""
    if mode is None or project.constant(mode) is not UNKNOWN or not project.release.monitors_guess_mode:
        return False
    flag = flag_behind(project, mode)
    is_configured = any(item.value == "auto" and "mode" in item.key for item in yaml_items(project))
    is_a_default = any(
        text_of(each) == "auto" for node in project.nodes(ast.FunctionDef) for each in node.args.defaults
    )
    return is_configured or is_a_default or "auto" in (*map(text_of, project.values_of(mode)), flag and flag.default)


def find_guessed_mode(made: Construction, rule: Rule) -> Iterator[RawFinding]:
    """A checkpoint or an early stop that told by its monitor's name which way is better."""
    start, monitor = f"Lightning 2's {made.name}", text_of(made.given.get("monitor")) or ""
    if text_of(made.given.get("mode")) == "auto":
        place = made.named["mode"].place if "mode" in made.named else made.given["mode"]
        yield RawFinding(rule, place, "mode", f'{start} does not take `mode="auto"`')
    elif made.takes_default("mode") and made.release and made.release.monitors_guess_mode and looks_maximised(monitor):
        message = f"{start} minimises `{monitor}`, which may have been maximised for its name"
        yield RawFinding(rule, made.call, "mode", message, silent=True, only_if_old=True)
