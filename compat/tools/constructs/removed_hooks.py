"""Hooks that Lightning 2 never calls become those that it calls at the same moment."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from compat.diagnostics import codes
from compat.releases.hook_likeness import CALLBACK_HOOKS, MODULE_HOOKS
from compat.tools.analysis import Class, Function, Project, RawFinding, base_name, lightning2
from compat.tools.analysis.classes import ROLE_CLASSES
from compat.tools.analysis.facts.hooks import calls_itself, old_hooks
from compat.tools.analysis.facts.inheritance import definers, onward_calls, unused_member, uses_of_method
from compat.tools.analysis.facts.order import SUCCESSORS
from compat.tools.analysis.facts.trainers import trainer_calls, trainers_of
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, arguments_of, last_name, quoted, within
from compat.tools.constructs import global_step
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.emit.methods import rename_method
from compat.tools.emit.renamed_hooks import OTHER_SUCCESSORS, rename_hook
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
_SHARE_A_SUCCESSOR = ("on_init_end", "on_before_accelerator_backend_setup", "on_post_move_to_device")


def removed_hooks_of(project: Project, cls: Class) -> list[tuple[str, ast.stmt]]:
    owners = {base_name(cls), ROLE_CLASSES.get(cls.role)} if cls.role else ()
    return [each for owner in owners for each in old_hooks(project, cls, REMOVED.get(owner or "", ()))]


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for cls in project.classes:
        for name, node in removed_hooks_of(project, cls):
            is_called = calls_itself(cls, name)
            successor = (SUCCESSORS | OTHER_SUCCESSORS).get(name, "")
            if not (is_called and node in list(cls.reached_from(successor))):  # else it lives on as a helper
                yield RawFinding(codes.REMOVED_HOOK, node, name, only_if_old=is_called)


@fixer(Phase.HOOKS, after=[global_step.rewrite])
def rewrite(job: Job) -> None:
    project = job.project
    for _, method in project.methods("predict") if trainer_calls(project, "predict") else ():
        if "predict_step" not in job.release.module_hooks:
            message = "`trainer.predict` called this, and Lightning 2's calls `predict_step`. Rename it to that"
            job.todo(codes.REMOVED_HOOK, method, message)
    _rename(job, SUCCESSORS)


def _rename(job: Job, names: Iterable[str]) -> None:
    for cls in job.project.classes:
        hooks = {name: node for name, node in removed_hooks_of(job.project, cls) if isinstance(node, Function)}
        for name in filter(hooks.__contains__, names):
            if cls is (group := definers(cls, name))[0]:
                with job.attempt(codes.REMOVED_HOOK, hooks[name]):
                    rename_hook(job, group, name)


@fixer(Phase.HOOKS, after=[rewrite])
def drop_plain_wrappers(job: Job) -> None:
    """A `configure_ddp` that only builds Lightning's own wrapper changes no number."""
    for cls, hook in job.project.methods("configure_ddp"):
        calls = within(hook, ast.Call)
        given = {name for call in calls for name in arguments_of(call)}
        is_plain = [last_name(call).endswith("DistributedDataParallel") for call in calls] == [True]
        is_called = uses_of_method(job.project, [cls], hook.name)[0]
        if is_plain and given <= {"device_ids", "find_unused_parameters"} and not is_called:
            with job.attempt(codes.REMOVED_HOOK, hook):
                job.edit.instead(hook)
                job.note(
                    "`configure_ddp` only chose whether DDP looks for unused parameters, and is removed. "
                    'The Trainer\'s `strategy` says that now: "ddp" does not look, and is a little faster.',
                    cls.node,
                )


@fixer(Phase.HOOKS, after=[drop_plain_wrappers])
def call_own_grad_norm(job: Job) -> None:
    """`track_grad_norm` logged what the module's `grad_norm` returned."""
    for cls, hook in job.project.methods("grad_norm"):
        if cls is not (group := definers(cls, hook.name))[0]:
            continue
        trainers = [each for each in trainers_of(job.project, cls) if each.may_set("track_grad_norm")]
        orders = {each.value("track_grad_norm") for each in trainers} - {-1}
        with job.attempt(codes.REMOVED_HOOK, hook):
            if len(orders) > 1 or UNKNOWN in orders or any(onward_calls(x.methods[hook.name]) for x in group):
                raise CannotRewrite(
                    "`track_grad_norm` logged what this returns, and Lightning 2 never calls it. Rename it, and pass "
                    "its result to self.log_dict in `on_before_optimizer_step`"
                )
            rename_method(job, group, hook.name, name := unused_member(group, "gradient_norms"))
            for order in orders:
                line = f"self.log_dict(self.{name}({quoted(order)}))"
                extend_hook(job, cls, "on_before_optimizer_step", line, after=hook)


@fixer(Phase.HOOKS, after=[call_own_grad_norm])
def rewrite_rarer(job: Job) -> None:
    _rename(job, [name for name in OTHER_SUCCESSORS if name not in _SHARE_A_SUCCESSOR])


@fixer(Phase.HOOKS, after=[rewrite_rarer])
def rewrite_sharing(job: Job) -> None:
    """These join a hook that the pass before may have added."""
    _rename(job, _SHARE_A_SUCCESSOR[:1])


@fixer(Phase.HOOKS, after=[rewrite_sharing])
def rewrite_last_sharing(job: Job) -> None:
    _rename(job, _SHARE_A_SUCCESSOR[1:])
