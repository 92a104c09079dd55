"""The `strategy` that stands for the Trainer's old backend, strategy or DDP plugin."""

from __future__ import annotations

import ast
import math

from compat.tools.analysis.classes import lightning_class
from compat.tools.analysis.facts.flags import flag_behind
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, is_nothing, is_plain, literal, quoted
from compat.tools.editing.job import Job

DDP_CLASSES = ("DDPPlugin", "DDPStrategy")
# The old DDP allowed parameters that a step does not use.
_NAMES = {
    None: "auto",
    "auto": "auto",
    "ddp": "ddp_find_unused_parameters_true",
    "ddp_spawn": "ddp_spawn_find_unused_parameters_true",
    "ddp_cpu": "ddp_spawn_find_unused_parameters_true",
    "ddp_fork": "ddp_fork_find_unused_parameters_true",
    "ddp_notebook": "ddp_notebook_find_unused_parameters_true",
    "ddp_find_unused_parameters_false": "ddp",
    "ddp_spawn_find_unused_parameters_false": "ddp_spawn",
}
_ADVICE = 'Pass this backend as `strategy`: the old "ddp" is "ddp_find_unused_parameters_true", and dp is gone'


def strategy_arguments(job: Job, trainer: Trainer) -> list[str]:
    backend, count = trainer.backend, trainer.device_count
    plugin, others = _split_plugins(job, trainer)
    if plugin is not None:
        return [f"strategy={_spelled(job, plugin)}", *others]
    is_single = count is not UNKNOWN and count <= 1 and not trainer.may_set("num_nodes")
    is_wrapped = bool(count) and (job.project.constant(backend) == "ddp" or trainer.may_set("strategy"))
    if is_single and (not is_wrapped or job.project.constant(backend) in ("dp", "ddp2")):
        return others
    # All GPUs may be one. That trained in the script's own process, and with the loaders' own samplers.
    may_be_single = count == math.inf and not is_wrapped and not trainer.may_set("num_nodes")
    if backend is not None:
        is_named = may_be_single and job.project.constant(backend) is not UNKNOWN
        return [f"strategy={_spelled(job, backend)}{_if_several(job, trainer) if is_named else ''}", *others]
    default = job.release.backend_for_several_gpus
    if count is UNKNOWN:
        job.note(
            f"With several GPUs, this release used {default}. Lightning 2 uses DDP, and refuses unused parameters."
        )
        return others
    if default == "dp":
        raise CannotRewrite(
            "Several GPUs meant dp, which Lightning 2 lacks. DDP gives each GPU a whole batch, so divide its size"
        )
    return [f"strategy={quoted(_NAMES[default])}{_if_several(job, trainer) if may_be_single else ''}", *others]


def _if_several(job: Job, trainer: Trainer) -> str:
    return f' if {job.edit.module_name("torch", trainer.call)}.cuda.device_count() > 1 else "auto"'


def _split_plugins(job: Job, trainer: Trainer) -> tuple[ast.expr | None, list[str]]:
    """The one that was a strategy, and the argument that keeps the others."""
    project, given = job.project, trainer.given("plugins")
    if given is None or project.constant(given) in (None, []):
        return None, []
    items = given.elts if isinstance(given, ast.List) else [given]
    found = [each for each in items if _is_ddp(job, each)]
    others = [each for each in items if each not in found]
    for value in (value for each in others for value in project.values_of(each)):
        kind = lightning_class(project.instance_of(value))
        if not (is_nothing(value) or kind.endswith(("Environment", "CheckpointIO"))) or len(found) > 1:
            raise CannotRewrite(
                "A plugin that shares out the work is now the `strategy`. Others have new methods", given
            )
    if not found:
        return None, [f"plugins={job.edit.code(given)}"]
    return found[0], [f"plugins=[{', '.join(map(job.edit.code, others))}]"] * bool(others)


def _is_ddp(job: Job, node: ast.expr) -> bool:
    values = [each for each in job.project.values_of(node) if not is_nothing(each)]
    return bool(values) and all(
        isinstance(each, ast.Call) and job.project.lightning_name(each.func) in DDP_CLASSES for each in values
    )


def _spelled(job: Job, node: ast.expr) -> str:
    project, edit = job.project, job.edit
    if isinstance(node, ast.IfExp):
        return f"{_spelled(job, node.body)} if {edit.code(node.test)} else {_spelled(job, node.orelse)}"
    if _is_ddp(job, node):
        return edit.code(node) + ' or "auto"' * any(map(is_nothing, project.values_of(node)))
    if isinstance(written := project.value_of(node), ast.IfExp):
        return _spelled(job, written)
    flag = flag_behind(project, node)
    values = [flag.default] if flag else [literal(each) for each in project.values_of(node) if not _is_ddp(job, each)]
    for value in values:
        if value in ("dp", "ddp2"):
            raise CannotRewrite(
                f"Lightning 2 has no {value}. DDP gives each GPU a whole batch, so divide its size, and set `strategy`"
            )
        if not isinstance(value, str | None) or value not in _NAMES:
            raise CannotRewrite(_ADVICE)
    if project.constant(node) is not UNKNOWN:
        return quoted(_NAMES[values[0]])
    if not is_plain(node):
        raise CannotRewrite(_ADVICE)
    names = dict.fromkeys([*values, None, "ddp"] if flag else values)
    pairs = ", ".join(f"{quoted(name)}: {quoted(_NAMES[name])}" for name in names if name != _NAMES[name])
    return f"{{{pairs}}}.get({edit.code(node)}, {edit.code(node)})" if pairs else edit.code(node)
