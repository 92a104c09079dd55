"""Hooks that Lightning 2 never calls become those that it calls at the same moment."""

from __future__ import annotations

from compat.rules import table
from compat.tools.classes import Class, Role
from compat.tools.migrate.facts.hooks import extend_hook, in_family, sole
from compat.tools.migrate.job import Job
from compat.tools.migrate.signatures import reshape
from compat.tools.migrate.syntax import Unsure, is_on_self, last_name, parameter_names, words_in
from compat.tools.outline import Function

# The new name, and what it is given after a callback's trainer and module.
_SUCCESSORS = {
    "on_epoch_start": ("on_train_epoch_start", ()),
    "on_epoch_end": ("on_train_epoch_end", ()),
    "on_batch_start": ("on_train_batch_start", ("batch", "batch_idx")),
    "on_batch_end": ("on_train_batch_end", ("outputs", "batch", "batch_idx")),
    "on_pre_performance_check": ("on_validation_start", ()),
    "on_post_performance_check": ("on_validation_end", ()),
    "on_pretrain_routine_start": ("on_fit_start", ()),
    "on_pretrain_routine_end": ("on_train_start", ()),
}


def rewrite(job: Job) -> None:
    project = job.project
    for cls, hook in project.methods(*_SUCCESSORS, of=[*project.modules, *project.callbacks]):
        with job.attempt(table.REMOVED_HOOK, hook):
            _rename(job, cls, hook)
    for cls, hook in project.methods("tng_dataloader"):
        with job.attempt(table.REMOVED_HOOK, hook):
            sole(cls, "train_dataloader", "tng_dataloader")
            for node in hook, *project.references(cls, hook.name):
                job.edit.rename(node, "train_dataloader")


def _rename(job: Job, cls: Class, hook: Function) -> None:
    is_callback = cls.role is Role.CALLBACK
    if hook.name not in (job.release.callback_hooks if is_callback else job.release.module_hooks):
        raise Unsure(
            f"Release {job.release.version} never called `{hook.name}`. Remove it, or give it a new hook's name"
        )
    name, passed = _SUCCESSORS[hook.name]
    if "performance" in hook.name and in_family(cls, "test_step"):
        raise Unsure(
            f"This ran for tests too. Call it from `{name}`, outside the sanity check, and from the test's hook"
        )
    owners = ("trainer", "pl_module") * is_callback
    old = (*owners, *passed[: hook.name == "on_batch_start" and not is_callback])
    uses = [use for use in job.project.references(cls, hook.name) if job.project.class_of(use) in cls.family()]
    if any(is_on_self(use) for use in uses) or (uses and passed):
        raise Unsure(f"Other code calls `{hook.name}`. Rename it to `{name}` in each place")
    if not in_family(cls, name):
        if tuple(old[: len(parameter_names(hook))]) != (*owners, *passed):
            reshape(job, hook, old, (*owners, *passed), {})
        for node in (
            hook,
            *(use for use in uses if job.project.function_of(use) is hook and last_name(use.value) == "super"),
        ):
            job.edit.rename(node, name)
        return

    sole(cls, hook.name)
    other = sole(cls, name)
    arguments = parameter_names(other)[: len(parameter_names(hook))]
    if uses or len(arguments) < len(parameter_names(hook)):
        raise Unsure(f"Move this into `{name}`")
    job.edit.rename(hook, f"_{hook.name}")
    follows_epoch_end = (
        hook.name == "on_epoch_end"
        and not is_callback
        and ("training_outputs" in words_in(other) or name not in job.release.module_hooks)
    )
    extend_hook(job, cls, name, f"self._{hook.name}({', '.join(arguments)})", last=follows_epoch_end)
