"""Calls of a Trainer's or a module's removed methods, and assignments that a Trainer now refuses."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Role
from compat.tools.analysis.facts.owners import call_of, of_trainer, read_of, read_of_trainer
from compat.tools.analysis.facts.trainers import trainers_in, training_loader_counts_calls
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, is_nothing, is_set, last_name, literal, spreads
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import fixer

_LIMITS = {
    **dict.fromkeys(("max_epochs", "max_nb_epochs"), "fit_loop.max_epochs"),
    **dict.fromkeys(("min_epochs", "min_nb_epochs"), "fit_loop.min_epochs"),
    **{name: f"fit_loop.epoch_loop.{name}" for name in ("max_steps", "min_steps")},
}
_BEFORE_TRAINING = ("setup", "configure_optimizers", "on_fit_start")


@fixer()
def rewrite(job: Job) -> None:
    project = job.project
    for names, rewrite_call in _CALLS.items():
        for node in read_of_trainer(project, *names.split()):
            if call := call_of(project, node):
                with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                    rewrite_call(job, call, node)
    for node in read_of_trainer(project, "tuner"):
        if last_name(project.parent(node)) == "scale_batch_size":
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                job.edit.replace(node, _tuner(job, node))
    for node in _summaries(job):
        if (call := call_of(project, node)) and not spreads(call):
            with job.attempt(codes.MODULE_ATTRIBUTE, node):
                _summarize(job, call, node.value)
    for node in read_of(project, Role.MODULE, "grad_norm"):
        if (call := call_of(project, node)) and len(call.args) == 1:
            with job.attempt(codes.MODULE_ATTRIBUTE, node):
                function = job.edit.lightning_name("utilities.grad_norm", call)
                job.edit.replace(call, f"{function}({job.edit.code(node.value)}, {job.edit.code(call.args[0])})")


@fixer(after=[rewrite])
def assign(job: Job) -> None:
    project = job.project
    loops = read_of_trainer(project, "fit_loop")
    of_loops = [node for node in project.attributes("max_steps", "min_steps", "current_epoch") if node.value in loops]
    for node in filter(is_set, (*of_trainer(project, *_LIMITS, "current_epoch"), *of_loops)):
        holder = node.value
        trainer = holder.value if isinstance(holder, ast.Attribute) and node in of_loops else holder
        with job.attempt(codes.TRAINER_ATTRIBUTE, node):
            _assign(job, node, job.edit.code(trainer))


def _assign(job: Job, node: ast.Attribute, trainer: str) -> None:
    project, edit, statement = job.project, job.edit, job.project.statement_of(node)
    value = statement.value if isinstance(statement, ast.Assign) and statement.targets == [node] else None
    if node.attr == "current_epoch":
        if value is None or project.class_of(node) in (*project.modules, *project.callbacks):
            raise CannotRewrite("Lightning 2 cannot move a running fit to another epoch. Resume with ckpt_path instead")
        helper = edit.helper("set_epoch", stock("trainer_state"), node)
        edit.instead(statement, f"{helper}({trainer}, {edit.code(value)})")
        return
    if node.attr.endswith("_steps") and project.attributes("automatic_optimization"):
        raise CannotRewrite(
            f"Lightning 2's Trainer does not let you set `{node.attr}`. Set trainer.{_LIMITS[node.attr]} instead. It "
            "counts the steps of all optimizers, not the batches"
        )
    edit.replace(node, f"{trainer}.{_LIMITS[node.attr]}")
    if node.attr == "max_steps" and value is not None and is_nothing(value):
        edit.replace(value, "-1")


def _is_overridden(job: Job, call: ast.Call, method: ast.Attribute) -> None:
    given = arguments_of(call, ("method_name", "model"))
    model = job.edit.code(given["model"]) if "model" in given else f"{job.edit.code(method.value)}.lightning_module"
    function = job.edit.lightning_name("utilities.model_helpers.is_overridden", call)
    if "method_name" in given:
        job.edit.replace(call, f"{function}({job.edit.code(given['method_name'])}, {model})")


def _log_metrics(job: Job, call: ast.Call, method: ast.Attribute) -> None:
    """Its second argument was at first a dict of gradient norms, and later the step."""
    has_norms = len(call.args) > 2 or any(isinstance(each, ast.Dict) for each in call.args[1:])
    has_norms = has_norms or not job.release.checks_limits_first
    given = arguments_of(call, ("metrics", "grad_norm_dic", "step") if has_norms else ("metrics", "step"))
    norms = given.get("grad_norm_dic") or given.get("grad_norm_dict")
    if literal(norms, None):
        raise CannotRewrite("Lightning 2's `log_metrics` takes no gradient norms. Put them into the first dict")
    job.edit.replace(method, f"{job.edit.code(method.value)}._logger_connector.log_metrics")
    job.edit.arguments(call, {} if norms is None else {norms: []})


def _reload(job: Job, call: ast.Call, method: ast.Attribute) -> None:
    project, split = job.project, method.attr.split("_")[1]
    hook = getattr(project.function_of(call), "name", "")
    if "batch" in hook or "_step" in hook:
        raise CannotRewrite(
            "Lightning 2 cannot load other data while an epoch reads the present loader. "
            "Move this call to on_train_epoch_end"
        )
    if hook in _BEFORE_TRAINING and training_loader_counts_calls(project):
        raise CannotRewrite(
            "`train_dataloader` counts its calls, and Lightning 2 may make one fewer after this. "
            "Use trainer.estimated_stepping_batches for the number of steps"
        )
    is_late = "epoch_start" in hook and split == "train" and job.release.epoch_takes_loader_first
    helper = job.edit.helper(f"reload_{split}_loader{'_for_next_epoch' * is_late}", stock("trainer_state"), call)
    job.edit.replace(call, f"{helper}({job.edit.code(method.value)})")


def _loaders(job: Job, call: ast.Call, method: ast.Attribute) -> None:
    job.edit.replace(call, f"{job.edit.code(method.value)}.{method.attr.removeprefix('get_')}")


def _tune(job: Job, call: ast.Call, method: ast.Attribute) -> None:
    """It does nothing unless the Trainer was asked to search."""
    trainers, statement = trainers_in(job.project), job.project.parent(call)
    is_asked = any(each.sets(name) for each in trainers for name in ("auto_lr_find", "auto_scale_batch_size"))
    if isinstance(statement, ast.Expr) and trainers and not is_asked:
        job.edit.instead(statement)
        job.note("The call of `tune` is gone: this Trainer is not asked to search for a rate or a batch size.", call)


def _scale_batch_size(job: Job, call: ast.Call, method: ast.Attribute) -> None:
    if len(call.args) <= 1:
        job.edit.replace(method.value, _tuner(job, method))


def _tuner(job: Job, node: ast.Attribute) -> str:
    return f"{job.edit.lightning_name('tuner.tuning.Tuner', node)}({job.edit.code(node.value)})"


_CALLS = {
    "is_overridden is_overriden": _is_overridden,
    "log_metrics": _log_metrics,
    "reset_train_dataloader reset_val_dataloader": _reload,
    "get_val_dataloaders get_test_dataloaders": _loaders,
    "tune": _tune,
    "scale_batch_size": _scale_batch_size,
}


def _summaries(job: Job) -> list[ast.Attribute]:
    """Also on a `model` whose class cannot be told, if no class of the project's has such a method."""
    project = job.project
    known = read_of(project, Role.MODULE, "summarize")
    if not project.modules or project.methods("summarize", of=project.classes):
        return known
    return [
        node
        for node in project.attributes("summarize")
        if node in known or (last_name(node.value) in ("model", "pl_module") and project.meaning(node.value) is None)
    ]


def _summarize(job: Job, call: ast.Call, module: ast.expr) -> None:
    given, edit = arguments_of(call, ("mode", "max_depth")), job.edit
    mode = job.project.constant(given.get("mode"), "top")
    if not is_nothing(given.get("max_depth")):
        depth = edit.code(given["max_depth"])
    elif isinstance(mode, str):
        depth = "-1" if mode == "full" else "1"
    else:
        depth = f'-1 if {edit.operand(given["mode"])} == "full" else 1'
    summary = (
        f"{edit.lightning_name('utilities.model_summary.summarize', call)}({edit.code(module)}, max_depth={depth})"
    )
    edit.replace(call, f"print({summary})" if isinstance(job.project.parent(call), ast.Expr) else summary)
