"""Code that Lightning 2's loop accepts, or refuses only as it runs, and that it treats in another way."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import OLD_PACKAGE, Role
from compat.tools.analysis.facts.fit_settings import has_streams
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import has_several_optimizers
from compat.tools.analysis.facts.trainers import run_arguments, trainer_attributes, trainer_calls, trainers_in
from compat.tools.analysis.syntax import CannotRewrite, is_nothing, is_set, last_name, literal, returns_of
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import block
from compat.tools.registry import Phase, fixer

_ADAM = "def configure_optimizers(self):\n    return torch.optim.Adam(self.parameters(), lr=1e-3)"
_NO_LOADER = "return []  # no validation"


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    for find in _endings, _shared_steps, _streams, _endless_epochs, _summaries:
        find(job)


def _endings(job: Job) -> None:
    for node in job.project.nodes(ast.Raise):
        cls = job.project.class_of(node)
        if last_name(node.exc) == "KeyboardInterrupt" and cls and cls.role:
            message = (
                "KeyboardInterrupt used to end only the fit, and Lightning 2 ends the script. Set "
                "`trainer.should_stop = True` in its place, which ends the fit after the current batch"
            )
            job.todo(codes.REMOVED_HOOK, node, message)
    for _, hook in job.project.methods("on_batch_start", "on_train_batch_start"):
        for each in returns_of(hook):
            if literal(each.value) == -1:
                message = (
                    "Lightning 2 validates and steps the schedulers otherwise after -1 has ended an epoch. End "
                    "the epoch with `limit_train_batches`, or accept that with `# compat: ignore[LC204]`"
                )
                job.todo(codes.REMOVED_HOOK, each, message)


def _shared_steps(job: Job) -> None:
    for cls, hook in job.project.methods("configure_optimizers"):
        if job.release.optimizers_share_step and has_several_optimizers(job.project, cls):
            message = (
                f"In Lightning {job.release.version}, one backward pass served all of these optimizers. Return one "
                "optimizer with a parameter group for each, or step them under manual optimization"
            )
            job.todo(codes.OPTIMIZER_IDX, hook, message)


def _streams(job: Job) -> None:
    for trainer in trainers_in(job.project) if has_streams(job.project) else ():
        if trainer.sets("limit_train_batches") and not job.release.limits_loaders_without_length:
            message = (
                f"Lightning {job.release.version} trained on all of an IterableDataset, whatever the limit on batches, "
                "and Lightning 2 obeys the limit. If the training data is such a dataset, remove the limit"
            )
            job.todo(codes.TRAINER_ARGUMENT, trainer.call, message)


def _endless_epochs(job: Job) -> None:
    project = job.project
    if job.release.cycled_streams_end != "never" or not has_streams(project):
        return
    hooks = project.methods("train_dataloader", of=project.classes)
    given = [each.value for _, hook in hooks for each in returns_of(hook)]
    given += [run_arguments(run).get("train_dataloaders") for run in trainer_calls(project, "fit")]
    for node in filter(None, given):
        if any(isinstance(each, ast.List | ast.ListComp | ast.Dict | ast.DictComp) for each in project.values_of(node)):
            message = (
                f"If one of these loaders has no length, Lightning {job.release.version} cycled through them without "
                "ending the epoch, and Lightning 2 ends it. Make such a dataset repeat for ever, and mark this line "
                "with `# compat: ignore[LC206]`"
            )
            job.todo(codes.DATA_LOADER, node, message)


def _summaries(job: Job) -> None:
    if not job.release.summary_chains_layers or all(
        each.value("weights_summary") is None for each in trainers_in(job.project)
    ):
        return
    if any(node.attr.startswith("BatchNorm") for node in job.project.nodes(ast.Attribute)):
        for node in job.project.attributes("example_input_array"):
            if is_set(node):
                message = (
                    "The old model summary ran this example in training mode, so batch norm learned from it, and "
                    "Lightning 2's does not. Pass weights_summary=None to the Trainer to accept that"
                )
                job.todo(codes.MODULE_ATTRIBUTE, node, message)


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    _add_default_optimizer(job)
    _skip_validation(job)
    _step_new_optimizers(job)


def _add_default_optimizer(job: Job) -> None:
    for cls in trained_roots(job.project) if job.release.trains_with_adam else ():
        if all(base.startswith(OLD_PACKAGE) for base in cls.foreign_bases()) and not cls.method("configure_optimizers"):
            with job.attempt(codes.HOOK_SIGNATURE, cls.node):
                job.edit.module_name("torch", cls.node)
                job.edit.add_method(cls, _ADAM)


def _step_new_optimizers(job: Job) -> None:
    """Lightning 2 goes on stepping an optimizer whose place in `trainer.optimizers` another one has taken."""
    project, rule = job.project, job.release.holds_optimizers
    for node in trainer_attributes(project, "optimizers") if rule != "at_once" else ():
        if isinstance(item := project.parent(node), ast.Subscript) and is_set(item):
            with job.attempt(codes.TRAINER_ARGUMENT, node):
                trainer = job.edit.code(node.value)
                line = f"{trainer}.strategy.optimizers = {trainer}.optimizers  # so that Lightning steps the new one"
                line = line if rule == "never" else block(f"if {trainer}.fit_loop.total_batch_idx < 0", line)
                job.edit.after(project.statement_of(node), line)


def _skip_validation(job: Job) -> None:
    """Lightning 2 refuses None for a loader, and takes an empty list."""
    owners = [*job.project.modules, *job.project.with_role(Role.DATAMODULE)]
    for cls, hook in job.project.methods("val_dataloader", of=owners):
        if cls.role is Role.MODULE and not cls.definitions("validation_step"):
            continue
        last, empty = hook.body[-1], [each for each in returns_of(hook) if is_nothing(each.value)]
        with job.attempt(codes.DATA_LOADER, hook):
            for call in job.project.calls("val_dataloader") if empty else ():
                if isinstance(job.project.parent(call), ast.Compare):
                    raise CannotRewrite(
                        "Lightning 2 refuses None from `val_dataloader`, which will return [] instead. Test its "
                        "result for truth here, and do not compare it with None",
                        call,
                    )
            for each in empty:
                job.edit.instead(each, _NO_LOADER)
            if isinstance(last, ast.Pass):
                job.edit.instead(last, _NO_LOADER)
            elif isinstance(last, ast.Expr) or (isinstance(last, ast.If) and not last.orelse):
                job.edit.after(last, _NO_LOADER)
