"""Attributes of the Trainer, the module and the callbacks that have a new name, or only one possible value."""

from __future__ import annotations

import ast

from compat.diagnostics import Rule, codes
from compat.tools.classes import Class
from compat.tools.migrate.facts.trainers import is_trainer
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import is_on_self, last_name, literal, text_of

# `{}` stands for the trainer.
_OF_TRAINER = {
    "proc_rank": "{}.global_rank",
    "running_sanity_check": "{}.sanity_checking",
    "default_save_path": "{}.default_root_dir",
    "early_stop_callback": "{}.early_stopping_callback",
    "row_log_interval": "{}.log_every_n_steps",
    "batch_idx": "{}.fit_loop.batch_idx",
    "batch_nb": "{}.fit_loop.batch_idx",
    "total_batch_idx": "{}.fit_loop.total_batch_idx",
    "max_nb_epochs": "{}.max_epochs",
    "on_gpu": '{}.strategy.root_device.type == "cuda"',
    "use_ddp": "{}.world_size > 1",
    "get_model": "{}.lightning_module",
    "training_type_plugin": "{}.strategy",
    "num_gpus": '{0}.num_devices if {0}.strategy.root_device.type == "cuda" else 0',
    "num_processes": "{}.num_devices",
    "resume_from_checkpoint": "{}.ckpt_path",
    "root_gpu": "{}.strategy.root_device.index",
}
# A Trainer that asks for these has a TODO.
_NEVER = {**dict.fromkeys(("use_dp", "use_ddp2", "use_tpu", "on_tpu", "use_horovod"), "False"), "tpu_cores": "None"}
_OF_CALLBACK = {
    "ModelCheckpoint": {"best": "best_model_score", "kth_best_model": "kth_best_model_path", "filepath": "dirpath"},
    "EarlyStopping": {"best": "best_score", "wait": "wait_count"},
}


def rewrite(job: Job) -> None:
    project = job.project
    for node in project.attributes(*_OF_TRAINER):
        if rule := _rule_for(job, node):
            with job.attempt(rule, node):
                trainer = job.edit.code(node.value) + ".trainer" * (rule is codes.MODULE_ATTRIBUTE)
                parent = project.parent(node)
                whole = parent if node.attr == "get_model" and isinstance(parent, ast.Call) else node
                job.edit.replace(whole, _OF_TRAINER[node.attr].format(trainer))
    _drop_dead_branches(job, {node: rule for node in project.attributes(*_NEVER) if (rule := _rule_for(job, node))})
    _find_changed_kinds(job)
    _find_changed_loaders(job)
    _name_schedulers(job)
    for kind, names in _OF_CALLBACK.items():
        for node in project.attributes(*names):
            owner = getattr(project.index.meaning(node.value, project.scope_of(node)), "of", "")
            if isinstance(node.ctx, ast.Load) and isinstance(owner, str) and owner.endswith(f".{kind}"):
                with job.attempt(codes.CALLBACK_ARGUMENT, node):
                    job.edit.rename(node, names[node.attr])


def _find_changed_kinds(job: Job) -> None:
    project = job.project
    for node in filter(is_on_self, project.attributes("trainer")):
        is_tested = isinstance(project.parent(node), ast.Compare | ast.BoolOp | ast.UnaryOp | ast.If)
        if is_tested and project.class_of(node) in project.modules:
            job.doubt(
                codes.MODULE_ATTRIBUTE, node, "Without a Trainer, self.trainer now raises RuntimeError. Catch that"
            )
    for node in project.attributes("logger"):
        outer = project.parent(node)
        outer = project.parent(outer) if last_name(outer) == "experiment" else outer
        if isinstance(outer, ast.Subscript) and isinstance(literal(outer.slice), int):
            job.doubt(codes.MODULE_ATTRIBUTE, node, "`logger` is now the first logger. Take this one from `loggers`")


def _find_changed_loaders(job: Job) -> None:
    project = job.project
    for node in project.attributes("train_dataloader", "val_dataloaders", "test_dataloaders"):
        outer = project.parent(node)
        if not is_trainer(project, node.value):
            continue
        if node.attr != "train_dataloader":
            if isinstance(outer, ast.Subscript | ast.For | ast.comprehension) or last_name(outer) in (
                "len",
                "enumerate",
            ):
                job.doubt(
                    codes.TRAINER_ATTRIBUTE, node, f"With one loader, `{node.attr}` is now that loader, not a list"
                )
        elif job.release.combines_training_loaders and isinstance(outer, ast.Attribute):
            above = project.parent(outer)
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                if outer.attr == "loaders":
                    job.edit.replace(outer, job.edit.code(node))
                elif isinstance(above, ast.Attribute) and (outer.attr, above.attr) == ("dataset", "datasets"):
                    job.edit.replace(above, job.edit.code(outer))


def _name_schedulers(job: Job) -> None:
    """`trainer.lr_schedulers[0]["scheduler"]` becomes `trainer.lr_scheduler_configs[0].scheduler`."""
    project = job.project
    for node in project.attributes("lr_schedulers"):
        item = project.parent(node)
        entry = project.parent(item)
        if not (isinstance(item, ast.Subscript) and isinstance(entry, ast.Subscript)):
            continue
        if (key := text_of(entry.slice)) and isinstance(entry.ctx, ast.Load) and is_trainer(project, node.value):
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                trainer, place = job.edit.code(node.value), job.edit.code(item.slice)
                job.edit.replace(entry, f"{trainer}.lr_scheduler_configs[{place}].{key}")


def _rule_for(job: Job, node: ast.Attribute) -> Rule | None:
    project = job.project
    if any(
        isinstance(each.ctx, ast.Store) and last_name(each.value) == last_name(node.value)
        for each in project.attributes(node.attr)
    ):
        return None
    if is_trainer(project, node.value):
        return codes.TRAINER_ATTRIBUTE
    cls: Class | None = project.class_of(node)
    is_copied = node.attr.startswith("use_") and is_on_self(node) and cls in project.modules
    return codes.MODULE_ATTRIBUTE if is_copied else None


def _drop_dead_branches(job: Job, false: dict[ast.Attribute, Rule]) -> None:
    project = job.project

    def is_false(test: ast.expr) -> bool:
        if isinstance(test, ast.BoolOp):
            return all(map(is_false, test.values)) if isinstance(test.op, ast.Or) else is_false(test.values[0])
        return test in false

    for node, rule in false.items():
        branch = project.statement_of(node)
        with job.attempt(rule, node):
            is_elif = isinstance(parent := project.parent(branch), ast.If) and parent.orelse == [branch]
            if isinstance(branch, ast.If) and is_false(branch.test) and not branch.orelse and not is_elif:
                job.edit.instead(branch)
            else:
                job.edit.replace(node, _NEVER[node.attr])
