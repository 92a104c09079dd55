"""The `strategy` that stands for the Trainer's old backend, strategy or DDP plugin."""

from __future__ import annotations

import ast
import math

from compat.tools.analysis import Class
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, is_nothing, is_set, quoted
from compat.tools.editing.job import Job

DDP_CLASSES = ("DDPPlugin", "DDPStrategy")
# The old DDP allowed parameters that a step does not use.
STRATEGY_NAMES = {
    "ddp": "ddp_find_unused_parameters_true",
    "ddp_spawn": "ddp_spawn_find_unused_parameters_true",
    "ddp_cpu": "ddp_spawn_find_unused_parameters_true",
    "ddp_fork": "ddp_fork_find_unused_parameters_true",
    "ddp_notebook": "ddp_notebook_find_unused_parameters_true",
    "ddp_find_unused_parameters_false": "ddp",
    "ddp_spawn_find_unused_parameters_false": "ddp_spawn",
    # Sharding changed where the optimizer's state is kept, and not the steps.
    "ddp_sharded": "ddp_find_unused_parameters_true",
    "ddp_sharded_spawn": "ddp_spawn_find_unused_parameters_true",
    "ddp_sharded_find_unused_parameters_false": "ddp",
    "ddp_sharded_spawn_find_unused_parameters_false": "ddp_spawn",
    # With one GPU in each process, these were DDP.
    "dp": "ddp_find_unused_parameters_true",
    "ddp2": "ddp_find_unused_parameters_true",
}
_NAMES = {None: "auto", "auto": "auto"} | STRATEGY_NAMES
_GONE = ("horovod", "bagua", "colossalai", "fsdp", "ddp_fully_sharded", "hivemind", "rpc", "tpu_spawn")


class NeedsTranslator(Exception):
    """Only a run can tell the devices or the strategy."""


def require_known_strategy(job: Job, trainer: Trainer) -> None:
    """Raises for a way of sharing out the work that the project uses, and that Lightning 2 lacks."""
    project, backends = job.project, trainer.known_backends
    if trainer.splits_batches:
        name = min(backends.intersection(("dp", "ddp2")))
        raise CannotRewrite(
            f"On several GPUs, this Trainer split each batch among them (DataParallel), and Lightning 2 has no {name}. "
            'Use one GPU, or pass the backend "ddp" and divide the batch size, since DDP gives each GPU a whole batch'
        )
    count = trainer.device_count
    if trainer.may_split_batches and (count is UNKNOWN or count > 1):
        job.note(
            "On several GPUs, this Trainer split each batch among them (DataParallel), which Lightning 2 cannot. "
            "It now raises an error there. On one GPU or on the CPU it trains as before.",
            trainer.call,
        )
    for name in sorted(backends):
        if name.startswith(_GONE) or (name.startswith("deepspeed") and name not in trainer.known_values("strategy")):
            raise CannotRewrite(
                f'Lightning 2 has nothing that trains as "{name}" did. Pass "ddp", and after the switch choose another '
                "`strategy` if you need one"
            )
        if "sharded" in name:
            require_like_ddp(job, trainer, name)
    for plugin in trainer.written_values("plugins"):
        for call in (x for each in getattr(plugin, "elts", [plugin]) for x in project.values_of(each)):
            if project.instance_of(call) and not (_is_still_a_plugin(job, call) or _is_ddp(job, call)):
                raise CannotRewrite(
                    "Lightning 2's plugins have other methods, and one that shares out the work is now the `strategy`. "
                    "Remove this one, and after the switch pass its successor",
                    trainer.given("plugins"),
                )


def require_like_ddp(job: Job, trainer: Trainer, name: str) -> None:
    """For a sharded strategy, which becomes DDP."""
    project = job.project
    thaws = bool(project.calls("unfreeze", "requires_grad_")) or any(map(is_set, project.attributes("requires_grad")))
    differences = {
        "each process clipped its own share of the gradients": trainer.sets("gradient_clip_val")
        and not trainer.sets("precision"),
        "a layer that is unfrozen during the fit had its gradients averaged too": thaws,
        "the buffers were shared at each batch, also while gradients accumulated": bool(
            project.calls("register_buffer")
        )
        and trainer.sets("accumulate_grad_batches"),
    }
    for difference in (each for each, applies in differences.items() if applies):
        raise CannotRewrite(
            f"Lightning 2 has no `{name}`, under which {difference}. If plain DDP will do without that, ask for it here"
        )
    job.note(f"`{name}` is now plain DDP, which takes the same steps with more memory on each GPU.", trainer.call)


def strategy_arguments(job: Job, trainer: Trainer) -> list[str]:
    """For a Trainer whose kind of device is known."""
    backend, count, release = trainer.backend, trainer.device_count, job.release
    plugin, others = _split_plugins(job, trainer)
    is_single = count is not UNKNOWN and count <= 1 and not trainer.may_set("num_nodes")
    if plugin is not None:
        if not release.lone_plugin_is_distributed and (count is UNKNOWN or count <= 1):
            raise NeedsTranslator
        return [f"strategy={_spelled(job, plugin)}", *others]
    named = job.project.constant(backend, None)
    if is_single and named is not UNKNOWN:
        is_on_cpu = not trainer.counted(trainer.value("gpus")) and trainer.value("accelerator") not in ("gpu", "cuda")
        is_plain_fit = (
            named != "ddp_cpu" and not release.lone_cpu_rank_is_distributed and "find_unused" not in str(named)
        )
        if named is None or (is_plain_fit if is_on_cpu else named == "dp"):
            return others
    if backend is not None:
        is_on_gpu = trainer.given("gpus") is not None or trainer.value("accelerator") in ("gpu", "cuda")
        if isinstance(named, str) and count is UNKNOWN and not (is_on_gpu or release.lone_cpu_rank_is_distributed):
            raise NeedsTranslator  # one process on the CPU was not distributed
        return [f"strategy={_spelled(job, backend)}", *others]
    default = release.backend_for_several_gpus
    if count is UNKNOWN:
        if default == "dp" or trainer.shows_several_devices:
            raise NeedsTranslator
        job.note(
            f'On several GPUs, this Trainer used "{default}". Lightning 2 uses "ddp", which refuses parameters '
            f'that a step does not use. If you meet that, pass strategy="{_NAMES[default]}".',
            trainer.call,
        )
        return others
    # All GPUs may be one. That trained in the script's own process, and with the loaders' own samplers.
    may_be_single = count == math.inf and not trainer.may_set("num_nodes")
    if default == "dp" or (trainer.may_set("num_nodes") and count <= 1):
        raise NeedsTranslator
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
        if not (is_nothing(value) or _is_still_a_plugin(job, value)) or len(found) > 1:
            raise NeedsTranslator
    if any(map(is_nothing, (value for each in found for value in project.values_of(each)))) and trainer.backend:
        raise NeedsTranslator
    if not found:
        return None, [f"plugins={job.edit.code(given)}"]
    return found[0], [f"plugins=[{', '.join(map(job.edit.code, others))}]"] * bool(others)


def _is_still_a_plugin(job: Job, node: ast.expr) -> bool:
    kind = job.project.instance_of(node)
    if isinstance(kind, Class):
        return any(base.endswith("CheckpointIO") for base in kind.foreign_bases())
    return kind.endswith(("Environment", "CheckpointIO"))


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
    value = project.constant(node)
    if isinstance(value, str) and value.startswith("deepspeed"):
        return edit.code(node)
    if not isinstance(value, str | None) or value not in _NAMES or value in ("dp", "ddp2"):
        raise NeedsTranslator
    return quoted(_NAMES[value])
