"""Attributes of Lightning's objects that are gone, or can no longer be set. Some have a new name, or only one value."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from compat.diagnostics import Rule, codes
from compat.tools.analysis import Project, RawFinding, Role, base_name, lightning2, role_of
from compat.tools.analysis.facts.calls import find_removed_arguments
from compat.tools.analysis.facts.trainers import trainer_attributes
from compat.tools.analysis.kinds import accesses, is_assigned, looks_like_trainer
from compat.tools.analysis.syntax import calls_in, is_on_self, is_set, last_name, text_of
from compat.tools.constructs import argparse_helpers, attribute_tables, trainer_arguments
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, finder, fixer, remedy_for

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


_OWNERS = {
    Role.TRAINER: ("Trainer", codes.TRAINER_ATTRIBUTE),
    Role.MODULE: ("LightningModule", codes.MODULE_ATTRIBUTE),
    Role.DATAMODULE: ("LightningDataModule", codes.MODULE_ATTRIBUTE),
    Role.CALLBACK: ("", codes.CALLBACK_ARGUMENT),
    Role.LOGGER: ("Logger", codes.LOGGER_ARGUMENT),
}
_PROCESSING = ("process_output", "process_dict_result", "reduce_distributed_output")
_DATA_MODULE_ARGUMENTS = ("train_transforms", "val_transforms", "test_transforms", "dims")


@finder
def find(project: Project) -> Iterator[RawFinding]:
    methods = {name for name in {node.attr for node in project.nodes(ast.Attribute)} if lightning2.lacks_method(name)}
    gone = attribute_tables.GONE | {"Trainer": attribute_tables.GONE["Trainer"] | methods}
    read_only, own_constructs = lightning2.READ_ONLY, {"hparams", *argparse_helpers.HELPERS}
    for node, kind in accesses(project, *set(_PROCESSING).union(*gone.values(), *read_only.values()) - own_constructs):
        name, (owner, rule) = node.attr, _OWNERS[role_of(kind) or Role.CALLBACK]
        owner = owner or base_name(kind)
        found = partial(RawFinding, rule, node, name, remedy=_remedy(rule, name))
        if is_set(node) and name in read_only.get(owner, ()):
            yield found(f"Lightning 2's {owner} refuses an assignment to `{name}`", fixable=False)
        elif owner == "Trainer" and name in _PROCESSING:
            yield RawFinding(codes.TRAINER_PROCESSING, node, name)
        elif name in gone.get(owner, ()) and not is_assigned(kind, name):
            if not is_set(node):
                yield found(f"Lightning 2's {owner} has no `{name}`")
            elif owner == "Trainer":
                message = f"Lightning 2's Trainer ignores an assignment to `{name}`"
                yield found(message, silent=True, fixable=False, only_if_old=True)
    yield from find_removed_arguments(
        project, codes.MODULE_ATTRIBUTE, "LightningDataModule", _DATA_MODULE_ARGUMENTS, kept=4
    )


def _remedy(rule: Rule, name: str) -> str:
    """Empty, unless it is an argument that the Trainer kept and that has no remedy as an attribute."""
    as_argument = remedy_for(codes.TRAINER_ARGUMENT, name)
    is_setting = rule is codes.TRAINER_ATTRIBUTE and as_argument and not remedy_for(rule, name)
    return f"your own record of that setting, which is now {as_argument}" if is_setting else ""


@fixer(Phase.REVIEW)
def review_data_modules(job: Job) -> None:
    project, classes = job.project, job.project.with_role(Role.DATAMODULE)
    for cls, constructor in project.methods("__init__", of=classes):
        for call in calls_in(constructor, "__init__") if cls.lightning_base in cls.bases else ():
            if any(each.arg for each in call.keywords) or any(
                not isinstance(each, ast.Starred) and last_name(each) != "self" for each in call.args
            ):
                message = "Lightning 2's LightningDataModule takes no arguments. Set them as attributes"
                job.todo(codes.MODULE_ATTRIBUTE, call, message)
    for node in project.attributes("has_prepared_data", "has_setup_fit", "has_setup_test") if classes else ():
        message = f"Lightning 2's LightningDataModule has no `{node.attr}`. Keep track yourself"
        job.todo(codes.MODULE_ATTRIBUTE, node, message)


@fixer(Phase.TRAINER, after=[trainer_arguments.rewrite])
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
    _name_schedulers(job)
    for kind, names in _OF_CALLBACK.items():
        for node, owner in accesses(project, *names):
            if isinstance(node.ctx, ast.Load) and isinstance(owner, str) and base_name(owner) == kind:
                with job.attempt(codes.CALLBACK_ARGUMENT, node):
                    job.edit.rename(names[node.attr], node)


def _name_schedulers(job: Job) -> None:
    """`trainer.lr_schedulers[0]["scheduler"]` becomes `trainer.lr_scheduler_configs[0].scheduler`."""
    project = job.project
    for node in trainer_attributes(project, "lr_schedulers"):
        item = project.parent(node)
        entry = project.parent(item)
        if not (isinstance(item, ast.Subscript) and isinstance(entry, ast.Subscript)):
            continue
        if (key := text_of(entry.slice)) and isinstance(entry.ctx, ast.Load):
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                trainer, place = job.edit.code(node.value), job.edit.code(item.slice)
                job.edit.replace(entry, f"{trainer}.lr_scheduler_configs[{place}].{key}")


def _rule_for(job: Job, node: ast.Attribute) -> Rule | None:
    project = job.project
    if any(is_set(each) and last_name(each.value) == last_name(node.value) for each in project.attributes(node.attr)):
        return None
    if looks_like_trainer(project, node.value):
        return codes.TRAINER_ATTRIBUTE
    is_copied = node.attr.startswith("use_") and is_on_self(node) and project.class_of(node) in project.modules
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
