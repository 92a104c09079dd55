"""Hooks that Lightning 2 never calls become those that it calls at the same moment."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases.hook_likeness import CALLBACK_HOOKS, MODULE_HOOKS
from compat.tools.analysis import Class, Function, Project, RawFinding, Role, base_name, lightning2
from compat.tools.analysis.classes import ROLE_CLASSES
from compat.tools.analysis.facts.hooks import calls_itself, old_hooks, only_definition, require_called
from compat.tools.analysis.facts.order import SUCCESSORS, epoch_end_helper
from compat.tools.analysis.facts.trainers import trainer_calls
from compat.tools.analysis.syntax import (
    CannotRewrite,
    called_in,
    is_on_self,
    is_set,
    last_name,
    parameter_names,
    within,
)
from compat.tools.constructs import global_step
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook, reshape
from compat.tools.registry import REMEDIES, Phase, as_code, finder, fixer, names_in

_AROUND_LOADERS = "on_train_dataloader on_val_dataloader on_test_dataloader on_predict_dataloader"
_OUTSIDE_THE_LOOP = {
    "get_progress_bar_dict get_tqdm_dict": "`get_metrics` of a progress bar callback",
    "tng_dataloader": "`train_dataloader`",
    "grad_norm log_grad_norm": "`self.log_dict(...)` in `on_before_optimizer_step`",
    "on_post_move_to_device": "`on_fit_start`",
    "add_to_queue get_from_queue": "a file that the spawned rank writes",
    "on_hpc_save on_hpc_load": "`on_save_checkpoint` and `on_load_checkpoint`",
    "configure_ddp init_ddp_connection": "the arguments of `DDPStrategy`, or a subclass of it",
    "configure_sync_batchnorm": "`Trainer(sync_batchnorm=True)`, or a `LayerSync` plugin",
    "configure_apex amp_scale_loss": '`precision="16-mixed"`, or a `Precision` plugin',
}
_OF_CHECKPOINT = {
    "_save_model _do_check_save save_checkpoint _del_model": "`on_save_checkpoint`, or a `CheckpointIO` plugin"
}
_OF_BAR = "init_train_tqdm init_validation_tqdm init_test_tqdm init_predict_tqdm init_sanity_tqdm"
REMEDIES[codes.REMOVED_HOOK] |= {
    **as_code({old: new for old, new in SUCCESSORS.items() if not old.startswith("on_epoch")}),
    **_OUTSIDE_THE_LOOP,
    **_OF_CHECKPOINT,
    "on_epoch_start on_epoch_begin": "`on_train_epoch_start`; from 1.2 it also ran for validation and tests",
    "on_epoch_end": "`on_train_epoch_end`; from 1.2 it also ran for validation and tests",
    "on_train_begin": "`on_train_start`",
    "on_init_start on_init_end on_before_accelerator_backend_setup on_configure_sharded_model": (
        "the callback's `setup`"
    ),
    "on_keyboard_interrupt": "the callback's `on_exception`",
    "on_sanity_check_start on_sanity_check_end": "the same hook of a callback",
    "on_tng_metrics on_training_metrics": "`on_train_batch_end`, reading `trainer.logged_metrics`",
    "on_save_checkpoint": "`state_dict`",
    "on_load_checkpoint": "`load_state_dict`",
    _AROUND_LOADERS: "the start of the method that makes the loader",
    _OF_BAR: "the same method on a subclass of `TQDMProgressBar`",
}
_MODULE_EVENTS = [name for name in MODULE_HOOKS if name.startswith("on_")]
REMOVED = {
    "LightningModule": names_in(_MODULE_EVENTS, _OUTSIDE_THE_LOOP).difference(lightning2.HOOKS["LightningModule"]),
    "Callback": names_in(CALLBACK_HOOKS, ["on_train_begin on_epoch_begin"]).difference(lightning2.HOOKS["Callback"]),
    "LightningDataModule": names_in([_AROUND_LOADERS, "on_save_checkpoint on_load_checkpoint"]),
    "ModelCheckpoint": names_in(_OF_CHECKPOINT),
    "ProgressBar": names_in([_OF_BAR]),
}
_EVALUATING = ("validation", "test")


def removed_hooks_of(project: Project, cls: Class) -> list[tuple[str, ast.stmt]]:
    owners = {base_name(cls), ROLE_CLASSES.get(cls.role)} if cls.role else ()
    return [each for owner in owners for each in old_hooks(project, cls, REMOVED.get(owner or "", ()))]


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for cls in project.classes:
        for name, node in removed_hooks_of(project, cls):
            yield RawFinding(codes.REMOVED_HOOK, node, name, only_if_old=calls_itself(cls, name))


@fixer(Phase.HOOKS, after=[global_step.rewrite])
def rewrite(job: Job) -> None:
    project = job.project
    for _, method in project.methods("predict") if trainer_calls(project, "predict") else ():
        if "predict_step" not in job.release.module_hooks:
            job.todo(codes.REMOVED_HOOK, method, "Lightning 2 calls `predict_step`. Rename this, if it is that hook")
    for cls in project.classes:
        hooks = {name: node for name, node in removed_hooks_of(project, cls) if isinstance(node, Function)}
        for name in filter(hooks.__contains__, [*SUCCESSORS, "get_progress_bar_dict", "tng_dataloader"]):
            with job.attempt(codes.REMOVED_HOOK, hook := hooks[name]):
                if name in SUCCESSORS:
                    _rename(job, cls, hook)
                elif name == "tng_dataloader":
                    only_definition(cls, "train_dataloader", name)
                    job.edit.rename("train_dataloader", hook, *project.references(cls, name))
                elif _only_hides_entries(hook) and len(project.attributes(name)) == len(project.methods(name)):
                    job.edit.instead(hook)
                    job.note(f"`{name}` only hid entries of the bar, and is gone. A bar's `get_metrics` can.")


def _only_hides_entries(hook: Function) -> bool:
    calls, stores = called_in(hook), any(map(is_set, within(hook, ast.Subscript)))
    return "super" in calls and calls <= {"super", hook.name, "pop"} and not stores


def _rename(job: Job, cls: Class, hook: Function) -> None:
    is_callback = cls.role is Role.CALLBACK
    require_called(job.release, cls, hook.name, "give it a new hook's name")
    name = SUCCESSORS[hook.name]
    passed = lightning2.HOOKS["LightningModule"][name]
    if hook.name in ("on_epoch_start", "on_epoch_end") and hook.name in job.release.evaluation_stages:
        modules = job.project.modules if is_callback else [cls]
        stages = [
            stage for stage in _EVALUATING if not modules or any(each.definitions(f"{stage}_step") for each in modules)
        ]
        if stages:
            _call_in_each_stage(job, cls, hook, ["train", *stages])
            return
    if "performance" in hook.name and cls.definitions("test_step"):
        raise CannotRewrite(
            f"This ran for tests too. Call it from `{name}`, outside the sanity check, and from the test's hook"
        )
    owners = ("trainer", "pl_module") * is_callback
    old = (*owners, *passed[: hook.name == "on_batch_start" and not is_callback])
    uses = [use for use in job.project.references(cls, hook.name) if job.project.class_of(use) in cls.family]
    if any(is_on_self(use) for use in uses) or (uses and passed):
        raise CannotRewrite(f"Other code calls `{hook.name}`. Rename it to `{name}` in each place")
    if not cls.definitions(name):
        if tuple(old[: len(parameter_names(hook))]) != (*owners, *passed):
            reshape(job, hook, old, (*owners, *passed), {})
        onward = [use for use in uses if job.project.function_of(use) is hook and last_name(use.value) == "super"]
        job.edit.rename(name, hook, *onward)
        return

    only_definition(cls, hook.name)
    other = only_definition(cls, name)
    arguments = parameter_names(other)[: len(parameter_names(hook))]
    if uses or len(arguments) < len(parameter_names(hook)):
        raise CannotRewrite(f"Move this into `{name}`")
    job.edit.rename(f"_{hook.name}", hook)
    _join(job, cls, hook, name, arguments)


def _join(job: Job, cls: Class, hook: Function, name: str, arguments: list[str]) -> None:
    """Call the old `hook`, under its private name, from the new hook `name`, in the release's order."""
    old, call, runs_before = hook.name, f"self._{hook.name}({', '.join(arguments)})", job.release.runs_before
    is_last = runs_before(name, old) if name.startswith(("on_train", "on_fit")) else old.endswith("_end")
    is_last = is_last and "performance" not in old
    body = cls.methods[name].body if name == "on_train_epoch_end" and name in cls.methods else []
    for statement in body:  # `training_epoch_end` has joined it already
        is_helper = isinstance(statement, ast.Expr) and last_name(statement.value) == epoch_end_helper("training")
        if is_helper and runs_before("training_epoch_end", old) != is_last:
            (job.edit.before if is_last else job.edit.after)(statement, call)
            return
    extend_hook(job, cls, name, call, last=is_last, after=hook, takes=arguments)


def _call_in_each_stage(job: Job, cls: Class, hook: Function, stages: list[str]) -> None:
    only_definition(cls, hook.name)
    if job.project.references(cls, hook.name):
        raise CannotRewrite("This ran around training, validation and test epochs. Call it from the hook of each")
    job.edit.rename(f"_{hook.name}", hook)
    for stage in stages:
        name = hook.name.replace("on_", f"on_{stage}_")
        arguments = parameter_names(cls.methods.get(name, hook))[: len(parameter_names(hook))]
        if len(arguments) < 2 * (cls.role is Role.CALLBACK):
            raise CannotRewrite(
                f"This ran around training, validation and test epochs. Call it from `{name}` and its like"
            )
        _join(job, cls, hook, name, arguments)
