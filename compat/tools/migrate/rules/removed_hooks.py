"""Hooks that Lightning 2 never calls become those that it calls at the same moment."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class, Role
from compat.tools.migrate.facts.hooks import extend_hook, in_family, sole
from compat.tools.migrate.facts.order import SUCCESSORS, epoch_end_helper, runs_before, training_order
from compat.tools.migrate.facts.trainers import trainer_calls
from compat.tools.migrate.job import Job
from compat.tools.migrate.signatures import reshape
from compat.tools.migrate.syntax import Unsure, is_on_self, last_name, parameter_names, within
from compat.tools.outline import Function

# What each new hook is given after a callback's trainer and module.
_PASSED = {"on_train_batch_start": ("batch", "batch_idx"), "on_train_batch_end": ("outputs", "batch", "batch_idx")}
_EVALUATING = ("validation", "test")


def rewrite(job: Job) -> None:
    project = job.project
    for _, hook in project.methods("predict") if trainer_calls(project, "predict") else ():
        if "predict_step" not in job.release.module_hooks:
            job.doubt(codes.REMOVED_HOOK, hook, "Lightning 2 calls `predict_step`. Rename this, if it is that hook")
    for cls, hook in project.methods(*SUCCESSORS, of=[*project.modules, *project.callbacks]):
        with job.attempt(codes.REMOVED_HOOK, hook):
            _rename(job, cls, hook)
    for _, hook in project.methods("get_progress_bar_dict"):
        if _only_hides_entries(hook) and len(project.attributes(hook.name)) == len(project.methods(hook.name)):
            with job.attempt(codes.REMOVED_HOOK, hook):
                job.edit.instead(hook)
                job.note("`get_progress_bar_dict` only hid entries of the bar, and is gone. A bar's `get_metrics` can.")
    for cls, hook in project.methods("tng_dataloader"):
        with job.attempt(codes.REMOVED_HOOK, hook):
            sole(cls, "train_dataloader", "tng_dataloader")
            for node in hook, *project.references(cls, hook.name):
                job.edit.rename(node, "train_dataloader")


def _only_hides_entries(hook: Function) -> bool:
    calls = {last_name(call) for call in within(hook, ast.Call)}
    stores = [each for each in within(hook, ast.Subscript) if isinstance(each.ctx, ast.Store)]
    return "super" in calls and calls <= {"super", hook.name, "pop"} and not stores


def _rename(job: Job, cls: Class, hook: Function) -> None:
    is_callback = cls.role is Role.CALLBACK
    if hook.name not in (job.release.callback_hooks if is_callback else job.release.module_hooks):
        raise Unsure(
            f"Release {job.release.version} never called `{hook.name}`. Remove it, or give it a new hook's name"
        )
    name = SUCCESSORS[hook.name]
    passed = _PASSED.get(name, ())
    if hook.name in ("on_epoch_start", "on_epoch_end") and hook.name in job.release.evaluation_stages:
        modules = job.project.modules if is_callback else [cls]
        stages = [
            stage for stage in _EVALUATING if not modules or any(in_family(each, f"{stage}_step") for each in modules)
        ]
        if stages:
            _call_in_each_stage(job, cls, hook, ["train", *stages])
            return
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
    _join(job, cls, hook.name, name, f"self._{hook.name}({', '.join(arguments)})")


def _join(job: Job, cls: Class, old: str, header: str, call: str, after: Function | None = None) -> None:
    """Put the `call` of the hook `old` into the new hook that `header` declares, in the release's order."""
    name, stages = header.partition("(")[0], training_order(job.release)
    is_last = runs_before(stages, name, old) if name.startswith(("on_train", "on_fit")) else old.endswith("_end")
    is_last = is_last and "performance" not in old
    body = cls.methods[name].body if name == "on_train_epoch_end" and name in cls.methods else []
    for statement in body:  # `training_epoch_end` has joined it already
        is_helper = isinstance(statement, ast.Expr) and last_name(statement.value) == epoch_end_helper("training")
        if is_helper and runs_before(stages, "training_epoch_end", old) != is_last:
            (job.edit.before if is_last else job.edit.after)(statement, call)
            return
    extend_hook(job, cls, header, call, last=is_last, after=after)


def _call_in_each_stage(job: Job, cls: Class, hook: Function, stages: list[str]) -> None:
    sole(cls, hook.name)
    if job.project.references(cls, hook.name):
        raise Unsure("This ran around training, validation and test epochs. Call it from the hook of each")
    job.edit.rename(hook, f"_{hook.name}")
    for stage in stages:
        name = hook.name.replace("on_", f"on_{stage}_")
        arguments = parameter_names(cls.methods.get(name, hook))[: len(parameter_names(hook))]
        if len(arguments) < 2 * (cls.role is Role.CALLBACK):
            raise Unsure(f"This ran around training, validation and test epochs. Call it from `{name}` and its like")
        header, call = f"{name}({', '.join(['self', *arguments])})", f"self._{hook.name}({', '.join(arguments)})"
        _join(job, cls, hook.name, header, call, after=hook)
