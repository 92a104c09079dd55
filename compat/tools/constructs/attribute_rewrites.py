"""Reading a Trainer's or a module's removed attribute becomes the expression that has the same value."""

from __future__ import annotations

import ast

from compat.diagnostics import Rule, codes
from compat.tools.analysis import Role, lightning2
from compat.tools.analysis.facts.flags import flag_behind
from compat.tools.analysis.facts.owners import call_of, is_condition, read_of, read_of_trainer
from compat.tools.analysis.facts.resumes import RESUME
from compat.tools.analysis.facts.trainers import RENAMED, trainers_in
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, is_set, last_name, quoted, spreads, text_of
from compat.tools.constructs import attribute_tables
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

# `{0}` stands for the trainer.
_ON_GPU = '{0}.strategy.root_device.type == "cuda"'
_GPU_COUNT = f"{{0}}.num_devices if {_ON_GPU} else 0"
_GPU_IDS = f"{{0}}.device_ids if {_ON_GPU} else None"
_SUCCESSORS = {
    "proc_rank": "{0}.global_rank",
    "should_rank_save_checkpoint": "{0}.is_global_zero",
    "running_sanity_check": "{0}.sanity_checking",
    "disable_validation": "not {0}.enable_validation",
    "default_save_path weights_save_path": "{0}.default_root_dir",
    "early_stop_callback": "{0}.early_stopping_callback",
    "batch_idx batch_nb": "{0}.fit_loop.batch_idx",
    "total_batch_idx total_batch_nb": "{0}.fit_loop.total_batch_idx",
    "nb_training_batches nb_tng_batches": "{0}.num_training_batches",
    "nb_val_batches": "sum({0}.num_val_batches)",
    "nb_test_batches": "sum({0}.num_test_batches)",
    "on_gpu": _ON_GPU,
    "on_cpu": '{0}.strategy.root_device.type == "cpu"',
    "single_gpu use_single_gpu": f"{_ON_GPU} and {{0}}.world_size == 1",
    "use_ddp data_parallel is_distributed": "{0}.world_size > 1",
    "use_amp use_native_amp": '{0}.precision.endswith("-mixed")',
    "training_type_plugin accelerator_backend": "{0}.strategy",
    "num_gpus": _GPU_COUNT,
    "data_parallel_device_ids": _GPU_IDS,
    "num_processes": "{0}.num_devices",
    "root_gpu": "{0}.strategy.root_device.index",
    "root_device": "{0}.strategy.root_device",
    "tested_ckpt_path validated_ckpt_path predicted_ckpt_path": "{0}.ckpt_path",
    "main_progress_bar": "{0}.progress_bar_callback.train_progress_bar",
    "val_progress_bar": "{0}.progress_bar_callback.val_progress_bar",
    "test_progress_bar": "{0}.progress_bar_callback.test_progress_bar",
    "show_progress_bar": "{0}.progress_bar_callback is not None",
    "tqdm_metrics": "{0}.progress_bar_metrics",
    "add_progress_bar_metrics add_tqdm_metrics": "{0}.progress_bar_metrics.update",
    "optimizer_frequencies": "[]",
}
_OF_TRAINER = {
    **{old: f"{{0}}.{new}" for old, new in RENAMED.items() if new in lightning2.ATTRIBUTES["Trainer"]},
    **{name: code for names, code in _SUCCESSORS.items() for name in names.split()},
}
_METHODS = {"get_model": "{0}.lightning_module", "get_train_dataloader": "{0}.train_dataloader"}
# `{0}` stands for the module.
_OF_MODULE = {
    **{name: _OF_TRAINER[name].replace("{0}", "{0}.trainer") for name in ("use_ddp", "use_amp")},
    "datamodule": "{0}.trainer.datamodule",
    "experiment": "{0}.logger.experiment",
    "exp_save_path": "{0}.logger.log_dir",
    "loaded_optimizer_states_dict": "{{}}",
}
# A Trainer that asks for these has a TODO.
_NEVER = {**dict.fromkeys(("use_dp", "use_ddp2", "use_tpu", "on_tpu", "use_horovod"), "False"), "tpu_cores": "None"}
# The Trainer's old parts, with those of their attributes that it now has itself.
_PARTS = {
    "logger_connector _logger_connector": (
        "callback_metrics",
        "logged_metrics",
        "progress_bar_metrics",
        "log_metrics",
        "add_progress_bar_metrics",
    ),
    "fit_loop": ("current_epoch", "global_step"),
    "accelerator_connector _accelerator_connector": (*_OF_TRAINER, *_NEVER, "num_nodes"),
}
_OF_STRATEGY = ("barrier", "broadcast", "all_gather", "reduce", "root_device", "batch_to_device", "precision_plugin")


@fixer(Phase.SPELL_OUT)
def skip_parts(job: Job) -> None:
    """`trainer.logger_connector.callback_metrics` becomes `trainer.callback_metrics`."""
    project = job.project
    for parts, names in _PARTS.items():
        for node in read_of_trainer(project, *parts.split()):
            if isinstance(outer := project.parent(node), ast.Attribute) and outer.attr in names and not is_set(outer):
                with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                    job.edit.replace(node, job.edit.code(node.value))
    for node in read_of_trainer(project, "accelerator"):
        if isinstance(outer := project.parent(node), ast.Attribute) and outer.attr in _OF_STRATEGY:
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                job.edit.rename("strategy", node)


@fixer()
def read_settings(job: Job) -> None:
    """The attributes that held an argument of the Trainer, while its calls still have that argument."""
    project, edit = job.project, job.edit
    settings = attribute_tables.GONE["Trainer"].intersection(job.release.signatures["Trainer"].names) - {RESUME}
    for node in read_of_trainer(project, *sorted({*settings, "gpus", "devices"}.difference(_OF_TRAINER, _NEVER))):
        with job.attempt(codes.TRAINER_ATTRIBUTE, node):
            value = _only_value(job, node.attr)
            if node.attr in ("gpus", "devices"):
                edit.replace(node, _devices(job, node).format(edit.code(node.value)))
            elif node.attr == "benchmark":
                edit.replace(node, f"{edit.module_name('torch', node)}.backends.cudnn.benchmark")
            elif node.attr == "distributed_backend":
                edit.replace(node, f'"ddp" if {edit.code(node.value)}.world_size > 1 else None')
            elif value is not UNKNOWN:
                edit.replace(node, quoted(value))


def _only_value(job: Job, setting: str) -> object:
    trainers = trainers_in(job.project)
    values = [UNKNOWN if spreads(each.call) else each.value(setting) for each in trainers]
    return values[0] if values and all(each == values[0] for each in values) else UNKNOWN


def _devices(job: Job, node: ast.Attribute) -> str:
    """It held a count or a list, as it was given. Its use, or else the Trainer's argument, tells which."""
    project, parent = job.project, job.project.parent(node)
    count, ids = (_GPU_COUNT, _GPU_IDS) if node.attr == "gpus" else ("{0}.num_devices", "{0}.device_ids")
    function = last_name(parent) if isinstance(parent, ast.Call) else ""
    if isinstance(parent, ast.Subscript | ast.For | ast.comprehension) or function in ("len", "list", "enumerate"):
        return "{0}.device_ids"
    if isinstance(parent, ast.Compare) and isinstance(parent.ops[0], ast.Is | ast.IsNot):
        return ids
    is_number = isinstance(parent, ast.BinOp | ast.AugAssign) or function in ("max", "min", "int", "sqrt", "range")
    is_ordered = isinstance(parent, ast.Compare) and not isinstance(parent.ops[0], ast.Eq | ast.NotEq | ast.In)
    if is_number or is_ordered or is_condition(project, node):
        return count
    given = [each.given(node.attr) for each in trainers_in(project)]
    flags = [flag_behind(project, each) if each else None for each in given]
    kinds = {
        flag.kind if flag else type(project.constant(each)).__name__ for each, flag in zip(given, flags, strict=True)
    }
    if kinds not in ({"int"}, {"list"}):
        raise CannotRewrite(
            f"Lightning 2's Trainer has no `{node.attr}`, and `migrate` cannot tell whether it held a count or a "
            "list. Use trainer.num_devices for the count, or trainer.device_ids for the list"
        )
    return count if kinds == {"int"} else ids


@fixer(Phase.TRAINER)
def rewrite(job: Job) -> None:
    project, edit = job.project, job.edit
    for node in read_of_trainer(project, *_OF_TRAINER, *_METHODS):
        whole = call_of(project, node) if node.attr in _METHODS else node
        if whole is not None:
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                edit.replace(whole, (_OF_TRAINER | _METHODS)[node.attr].format(edit.code(node.value)))
    for node in read_of(project, Role.MODULE, *_OF_MODULE):
        with job.attempt(codes.MODULE_ATTRIBUTE, node):
            edit.replace(node, _OF_MODULE[node.attr].format(edit.code(node.value)))
    for node in read_of_trainer(project, "lr_schedulers"):
        with job.attempt(codes.TRAINER_ATTRIBUTE, node):
            _schedulers(job, node)
    for node in read_of_trainer(project, "_data_connector", "data_connector"):
        with job.attempt(codes.TRAINER_ATTRIBUTE, node):
            _data_source(job, node)
    false = dict.fromkeys(read_of_trainer(project, *_NEVER), codes.TRAINER_ATTRIBUTE)
    _drop_dead_branches(job, false | dict.fromkeys(read_of(project, Role.MODULE, *_NEVER), codes.MODULE_ATTRIBUTE))


def _schedulers(job: Job, node: ast.Attribute) -> None:
    """Each entry was a dict, or at first the scheduler itself. Now it is an object with the dict's keys."""
    project, edit = job.project, job.edit
    configs, item = f"{edit.code(node.value)}.lr_scheduler_configs", project.parent(node)
    entry = project.parent(item)
    if is_condition(project, node) or last_name(item) == "len":
        edit.replace(node, configs)
    elif job.release.schedulers_listed_bare:
        edit.replace(node, f"[config.scheduler for config in {configs}]")
    elif isinstance(item, ast.Subscript) and isinstance(entry, ast.Subscript) and (key := text_of(entry.slice)):
        if isinstance(entry.ctx, ast.Store) and job.release.lists_copies_of_schedulers:
            raise CannotRewrite(
                f"In Lightning {job.release.version} this assignment changed only a copy, and had no effect. Remove it"
            )
        edit.replace(entry, f"{configs}[{edit.code(item.slice)}].{key}")
    elif isinstance(getattr(item, "ctx", None), ast.Store) or isinstance(item, ast.Attribute):
        raise CannotRewrite("To change the list of schedulers, change trainer.strategy.lr_scheduler_configs")
    else:
        edit.replace(node, f"[vars(config) for config in {configs}]")


def _data_source(job: Job, connector: ast.Attribute) -> None:
    """As in `trainer._data_connector._train_dataloader_source.dataloader()`, which counts a fit's steps."""
    project, source = job.project, job.project.parent(connector)
    if not isinstance(source, ast.Attribute) or not source.attr.endswith("_dataloader_source"):
        return
    method, split = project.parent(source), source.attr.split("_")[1]
    call = call_of(project, method) if isinstance(method, ast.Attribute) and method.attr == "dataloader" else None
    if call is None or split not in ("train", "val"):
        raise CannotRewrite(f"Lightning 2 has no `{source.attr}`. Ask the data module or the module for the loader")
    helper = job.edit.helper(f"given_{split}_loader", stock("trainer_state"), call)
    job.edit.replace(call, f"{helper}({job.edit.code(connector.value)})")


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
