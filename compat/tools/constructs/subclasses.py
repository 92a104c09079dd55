"""Subclasses of the Trainer and of Lightning's own callbacks, whose insides have changed."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases.hook_likeness import CALLBACK_HOOKS
from compat.releases.timeline import words
from compat.tools.analysis import (
    OLD_PACKAGE,
    Class,
    Project,
    RawFinding,
    Role,
    base_name,
    lightning2,
    scope_of,
)
from compat.tools.analysis.classes import PROGRESS_BARS, lightning_class
from compat.tools.analysis.facts.hooks import members
from compat.tools.analysis.facts.owners import call_of
from compat.tools.analysis.kinds import accesses, is_assigned
from compat.tools.analysis.syntax import arguments_of, is_on_self, is_set, last_name, within
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, finder, fixer

_MADE_TO_EXTEND = ("Callback", "LightningModule", "LightningDataModule", "BasePredictionWriter", "Checkpoint")
_BARS = (*PROGRESS_BARS, "ProgressBarBase")
_RENAMED = {
    "ModelCheckpoint": {
        "best": "best_model_score",
        "kth_best_model": "kth_best_model_path",
        "filepath": "dirpath",
        "period": "every_n_epochs",
        "last_global_step_saved": "_last_global_step_saved",
    },
    "EarlyStopping": {"best": "best_score", "wait": "wait_count"},
    "ProgressBar": {
        "main_progress_bar": "train_progress_bar",
        "total_test_batches": "total_test_batches_current_dataloader",
        "total_predict_batches": "total_predict_batches_current_dataloader",
    },
}
_BAR_COUNTS = {
    "train_batch_idx": "fit_loop.epoch_loop",
    "val_batch_idx": "fit_loop.epoch_loop.val_loop",
    "test_batch_idx": "test_loop",
    "predict_batch_idx": "predict_loop",
}
_OF_ANY_CALLBACK = ("state_key", "state_dict", "load_state_dict", "log", "log_dict", "setup", "teardown")
_FINETUNING = """finetune_function freeze_before_training freeze make_trainable filter_params flatten_modules
    unfreeze_and_add_param_group filter_on_optimizer"""
# The members of Lightning 2's callbacks that mean what they did. A test holds that each is there.
KEPT = {
    "ModelCheckpoint": words("""monitor mode verbose dirpath filename save_last save_top_k save_weights_only
        best_model_path best_model_score best_k_models kth_best_model_path kth_value last_model_path current_score
        every_n_epochs _every_n_epochs _every_n_train_steps _last_global_step_saved _fs auto_insert_metric_name to_yaml
        FILE_EXTENSION CHECKPOINT_NAME_LAST CHECKPOINT_JOIN_CHAR STARTING_VERSION _should_skip_saving_checkpoint"""),
    "EarlyStopping": words("""monitor mode verbose patience min_delta strict wait_count stopped_epoch best_score
        monitor_op mode_dict check_finite stopping_threshold divergence_threshold _should_skip_check
        _check_on_train_epoch_end _validate_condition_metric"""),
    "ProgressBar": words("""trainer enable disable is_enabled is_disabled refresh_rate process_position print
        get_metrics train_progress_bar val_progress_bar test_progress_bar predict_progress_bar total_train_batches
        total_val_batches total_val_batches_current_dataloader total_test_batches_current_dataloader
        total_predict_batches_current_dataloader init_sanity_tqdm init_train_tqdm init_validation_tqdm init_test_tqdm
        init_predict_tqdm train_description validation_description test_description sanity_check_description"""),
    "LearningRateMonitor": words("logging_interval log_momentum lrs"),
    "GradientAccumulationScheduler": words("scheduling epochs get_accumulate_grad_batches"),
    "Timer": words("start_time end_time time_elapsed time_remaining"),
    "BaseFinetuning": words(_FINETUNING),
    "BackboneFinetuning": words(_FINETUNING),
}
# The parameters of the monitors' methods in Lightning 2.
METHODS = {
    "_save_checkpoint": words("trainer filepath"),
    "_remove_checkpoint": words("trainer filepath"),
    "check_monitor_top_k": words("trainer current"),
    "_get_metric_interpolated_filepath_name": words("monitor_candidates trainer del_filepath"),
    "_monitor_candidates": words("trainer"),
    "_update_best_and_save": words("current trainer monitor_candidates"),
    "_evaluate_stopping_criteria": words("current"),
    **{
        f"_save_{name}_checkpoint": words("trainer monitor_candidates")
        for name in ("monitor", "none_monitor", "last", "topk")
    },
}


@finder
def find(project: Project) -> Iterator[RawFinding]:
    remedy = "the same code in the module's hooks or a callback"
    for name, node in (each for cls in project.with_role(Role.TRAINER) for each in members(cls)):
        if lightning2.lacks_method(name):
            message = f"Lightning 2's Trainer never calls `{name}`"
            yield RawFinding(codes.TRAINER_ATTRIBUTE, node, name, message, remedy, silent=True, fixable=False)


@fixer(Phase.SPELL_OUT)
def rename_members(job: Job) -> None:
    project, edit, rule = job.project, job.edit, codes.CALLBACK_ARGUMENT
    names = {name for table in _RENAMED.values() for name in table}
    for node, kind in accesses(project, *names, *_BAR_COUNTS, "_save_model", "save_function"):
        base = "ProgressBar" if base_name(kind) in _BARS else base_name(kind)
        if is_set(node) or is_assigned(kind, node.attr) or not lightning_class(kind).startswith(OLD_PACKAGE):
            continue
        with job.attempt(rule, node):
            if new := _RENAMED.get(base, {}).get(node.attr):
                edit.rename(new, node)
            elif base == "ProgressBar" and node.attr in _BAR_COUNTS:
                loop = f"{edit.code(node.value)}.trainer.{_BAR_COUNTS[node.attr]}"
                edit.replace(node, f"{loop}.batch_progress.current.processed")
            elif base == "ModelCheckpoint" and (call := call_of(project, node)):
                _save(job, call, node)


def _save(job: Job, call: ast.Call, method: ast.Attribute) -> None:
    signature = job.release.monitor_methods.get("_save_checkpoint")
    path = arguments_of(call, signature.parameters if signature else ()).get("filepath")
    if path is not None and scope_of(call).holder_of("trainer") and last_name(call) == "_save_model":
        weights_only = f"{job.edit.code(method.value)}.save_weights_only"
        job.edit.replace(call, f"trainer.save_checkpoint({job.edit.code(path)}, {weights_only})")


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    for cls in job.project.classes:
        base = base_name(cls)
        if not cls.lightning_base.startswith(OLD_PACKAGE) or base in _MADE_TO_EXTEND or cls.role is Role.LOGGER:
            continue
        if cls.role is Role.TRAINER and cls.lightning_base in cls.bases:
            message = "Lightning 2's Trainer has other arguments and methods. Build it in a function, not in a subclass"
            job.todo(codes.TRAINER_ARGUMENT, cls.node, message)
        elif cls.role is Role.CALLBACK:
            for name, node in _changed_members(job, cls, "ProgressBar" if base in _BARS else base).items():
                message = (
                    f"Lightning 2's {base} has no `{name}` that works as it did. Rewrite this for Lightning 2's class"
                )
                job.todo(codes.CALLBACK_ARGUMENT, node, message)


def _changed_members(job: Job, cls: Class, base: str) -> dict[str, ast.AST]:
    """The members of the old class that `cls` overrides or uses, and that are gone or take other arguments."""
    project, release = job.project, job.release
    hooks = {*lightning2.HOOKS["Callback"], *CALLBACK_HOOKS}
    kept = {*KEPT.get(base, ()), *_OF_ANY_CALLBACK, *hooks}
    changed = set[str]()
    if base not in KEPT:  # what it overrides cannot be told from what it adds
        changed = set(cls.methods) - hooks - {"__init__"}
    if base in ("ModelCheckpoint", "EarlyStopping"):
        alike = {
            name
            for name, old in release.monitor_methods.items()
            if old.name == name and old.parameters == METHODS.get(name)
        }
        changed = {old.name for old in release.monitor_methods.values()} - alike - {"_run_early_stopping_check"}
        kept |= {*alike, "_run_early_stopping_check"}
        if release.monitor_calls != "listed":  # the loop called them by name, and went by what they returned
            changed |= hooks
    used = [node for method in cls.methods.values() for node in within(method, ast.Attribute)]
    found: dict[str, ast.AST] = {}
    for name, method in cls.methods.items():
        is_called = any(last_name(each.value) != "super" for each in project.attributes(name))
        is_private = name.startswith("_") and not name.startswith("__")
        if name in changed or (is_private and name not in kept and not is_called):
            found[name] = method
    for node in used:
        is_inherited = last_name(node.value) == "super" or (is_on_self(node) and not cls.shadows(node.attr))
        is_own = any(node.attr in each.scope.bindings for each in cls.lineage()[1:]) or node.attr.startswith("__")
        if is_inherited and not is_own and (node.attr not in kept or node.attr in changed):
            found.setdefault(node.attr, node)
    return found
