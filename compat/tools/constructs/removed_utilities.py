"""Lightning's removed utilities, flags and classes that have a successor outside its own list of names."""

from __future__ import annotations

import ast
import re
from itertools import pairwise

from compat.diagnostics import codes
from compat.releases.timeline import words
from compat.tools.analysis import NEW_PACKAGE, OLD_PACKAGE, lightning_path
from compat.tools.analysis.facts.configs import yaml_items
from compat.tools.analysis.facts.names import is_gone, other_package, successor
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, last_name, same, spreads, within
from compat.tools.editing.job import Job
from compat.tools.emit.respelling import Reference, Successor, moved, respell
from compat.tools.emit.tailoring import tailored
from compat.tools.registry import Phase, fixer

_FABRIC, _IMPORTS = "lightning.fabric.utilities", "lightning_utilities.core.imports"
_MOVED = {
    "_module_available": f"{_IMPORTS}.module_available",
    "_package_available": f"{_IMPORTS}.package_available",
    "_compare_version": f"{_IMPORTS}.compare_version",
    "apply_to_collections": "lightning_utilities.core.apply_func.apply_to_collections",
    "gather_all_tensors": "torchmetrics.utilities.distributed.gather_all_tensors",
    "all_gather_ddp_if_available": f"{_FABRIC}.distributed._all_gather_ddp_if_available",
    "convert_to_tensors": f"{_FABRIC}.apply_func.convert_to_tensors",
    "metrics_to_scalars": f"{_FABRIC}.apply_func.convert_tensors_to_scalars",
    "DeviceDtypeModuleMixin": f"{_FABRIC}.device_dtype_mixin._DeviceDtypeModuleMixin",
    "_PATH": f"{_FABRIC}.types._PATH",
    **{
        name: f"{_FABRIC}.logger.{name}" for name in words("_add_prefix _convert_params _flatten_dict _sanitize_params")
    },
    "find_free_network_port": "lightning.fabric.plugins.environments.lightning.find_free_network_port",
    "num_cuda_devices": "torch.cuda.device_count",
    "is_cuda_available": "torch.cuda.is_available",
    "tqdm": "tqdm.auto.tqdm",
    "_get_rank": f"{_FABRIC}.rank_zero._get_rank",
    "optimizer_to_device": f"{_FABRIC}.optimizer._optimizer_to_device",
    "optimizers_to_device": f"{_FABRIC}.optimizer._optimizers_to_device",
    "has_len": f"{_FABRIC}.data.has_len",
    "get_standard_metrics": f"{NEW_PACKAGE}.callbacks.progress.progress_bar.get_standard_metrics",
    "_LRScheduler": "torch.optim.lr_scheduler.LRScheduler",
    "ReduceOp": "torch.distributed.ReduceOp",
    "STEP_OUTPUT": f"{NEW_PACKAGE}.utilities.types.STEP_OUTPUT",
    "GPUAccelerator": f"{NEW_PACKAGE}.accelerators.CUDAAccelerator",
    "AbstractProfiler": f"{NEW_PACKAGE}.profilers.Profiler",
}
_HELPERS = {
    **{name: name for name in words("distributed_available sync_ddp_if_available gather_all_tensors_if_available")},
    **{name: name for name in words("atomic_save auto_move_data str_to_bool str_to_bool_or_str flatten_dict")},
    **{"sync_ddp": "sync_ddp_if_available", "strtobool": "str_to_bool", "load": "load_checkpoint_file"},
}
_EXPRESSIONS = {"EPOCH_OUTPUT": "list", "NATIVE_AMP_AVALAIBLE": "True", "NATIVE_AMP_AVAILABLE": "True"}
_PACKAGES = words("apex comet_ml deepspeed fairscale horovod hydra jsonargparse mlflow neptune omegaconf")
_PACKAGES += words("torchtext torchvision wandb")
_GPU_OPTIONS = re.compile(
    r"\b(memory_utilization|gpu_utilization|int(ra|er)_step_time|fan_speed):|temperature: *[tTfF]"
)
_OTHER_FIGURES = "GPUStatsMonitor became DeviceStatsMonitor, which logs torch's own figures under other names."
_SUMMARY_DEPTHS = {"top": 1, "full": -1}
_FOR_A_SEARCH = words(
    "trials generate_trials json_config optimize_parallel optimize_parallel_cpu optimize_parallel_gpu hpc_exp_number"
)


def _concerns(dotted: str) -> bool:
    return dotted.startswith(OLD_PACKAGE) and is_gone(dotted) and not dotted.startswith(f"{OLD_PACKAGE}.metrics")


@fixer(Phase.IMPORTS)
def rewrite(job: Job) -> None:
    def choose(reference: Reference) -> Successor | None:
        return _successor(job, reference)

    respell(job, codes.REMOVED_IMPORT, lambda dotted: _concerns(dotted) and _is_known(dotted), choose)
    for item in yaml_items(job.project):
        is_monitor = (item.value or "").endswith(".GPUStatsMonitor") and not _GPU_OPTIONS.search(item.source.text)
        if is_monitor and not job.is_ignored(codes.REMOVED_IMPORT, item):
            job.edit.replace_value(item, f"{NEW_PACKAGE}.callbacks.DeviceStatsMonitor")
            job.note(_OTHER_FIGURES, item)


def _is_known(dotted: str) -> bool:
    *_, owner, name = dotted.split(".")
    tables = (*_MOVED, *_HELPERS, *_EXPRESSIONS, "LoggerCollection", "ModelSummary", "GPUStatsMonitor")
    return name in tables or bool({owner, name} & {"XLADeviceUtils", "ModelIO"}) or _flag(name) is not None


def _flag(name: str) -> Successor | None:
    """One of Lightning's tests of what is installed."""
    if re.fullmatch(r"_?(TORCH|PYTHON)_GREATER_EQUAL_(1_[\d_]+|2_[01]|3_(8|10)_0)", name):
        return Successor("True")
    package = re.fullmatch(r"_?(\w+)_AVAILABLE", name)
    if package and package[1] in ("TPU", "XLA"):
        return Successor("XLAAccelerator", f"{NEW_PACKAGE}.accelerators", then=".is_available()")
    if package and package[1].lower() in _PACKAGES:
        return Successor("module_available", _IMPORTS, then=f'("{package[1].lower()}")')
    return None


def _successor(job: Job, reference: Reference) -> Successor | None:
    *_, owner, name = ["", *(lightning_path(reference.dotted) or "").split(".")]
    if name in _MOVED:
        return moved(_MOVED[name])
    if name in _HELPERS:
        return Successor(_HELPERS[name], helper=tailored("old_utilities"))
    if name in _EXPRESSIONS:
        return Successor(_EXPRESSIONS[name])
    if owner == "XLADeviceUtils" and name in ("tpu_device_exists", "xla_available"):
        return Successor("XLAAccelerator", f"{NEW_PACKAGE}.accelerators", then=".is_available")
    if owner == "ModelIO" and name.startswith("CHECKPOINT_HYPER_PARAMS_"):
        return Successor("LightningModule", NEW_PACKAGE, then=f".{name}")
    if name == "ModelSummary":
        return _summary(job, reference)
    if name == "GPUStatsMonitor" and (call := reference.call):
        job.note(_OTHER_FIGURES, call)
        arguments = [*call.args, *(each.value for each in call.keywords)]
        return Successor("DeviceStatsMonitor", f"{NEW_PACKAGE}.callbacks", arguments=dict.fromkeys(arguments, ()))
    return _collection(job, reference) if name == "LoggerCollection" else _flag(name)


def _summary(job: Job, reference: Reference) -> Successor:
    mode = arguments_of(reference.call, ("model", "mode")).get("mode") if reference.call else None
    depth = _SUMMARY_DEPTHS.get(str(job.project.constant(mode, "top")))
    if depth is None:
        raise CannotRewrite('Today\'s ModelSummary has no `mode`. Pass max_depth=1 for "top", or -1 for "full"')
    changes = {mode: [f"max_depth={depth}"]} if mode else {}
    return Successor("ModelSummary", f"{NEW_PACKAGE}.utilities.model_summary", arguments=changes)


def _collection(job: Job, reference: Reference) -> Successor | None:
    """`trainer.logger` was a collection where there were several. Today it is the first of `trainer.loggers`."""
    project, call, test = job.project, reference.call, reference.parent
    if call and len(call.args) == 1 and not spreads(call):
        is_argument = getattr(project.parent(call), "arg", "") == "logger"
        return Successor("list") if is_argument or _only_reaches_trainers(job, call) else None
    branch = project.parent(test) if test else None
    if not (isinstance(test, ast.Call) and last_name(test) == "isinstance" and isinstance(branch, ast.If)):
        return None
    logger = test.args[0]
    if not (isinstance(logger, ast.Attribute) and logger.attr == "logger"):
        return None
    uses = [each for part in branch.body for each in within(part, ast.Attribute) if same(each, logger)]
    if not all(isinstance(project.parent(each), ast.For | ast.comprehension | ast.Subscript) for each in uses):
        return None
    job.edit.rename("loggers", *uses)
    return Successor(f"len({job.edit.code(logger)}s) > 1", replaces=test)


def _only_reaches_trainers(job: Job, call: ast.Call) -> bool:
    statement = job.project.parent(call)
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    names = job.project.nodes(ast.Name, job.project.source_of(call))
    uses = [each for each in names if each.id == getattr(target, "id", None) and isinstance(each.ctx, ast.Load)]
    return bool(uses) and all(getattr(job.project.parent(each), "arg", "") == "logger" for each in uses)


@fixer(Phase.IMPORTS, after=[rewrite])
def rewrite_annotations(job: Job) -> None:
    """A class that is gone for good does no harm where it only annotates."""

    def has_no_successor(dotted: str) -> bool:
        path = lightning_path(dotted) or ""
        is_lost = _concerns(dotted) and not successor(job.release, path) and not other_package(job.release, path)
        return is_lost and path.rpartition(".")[2][0].isupper()

    def choose(reference: Reference) -> Successor | None:
        line = [reference.node, *job.project.ancestors(reference.node)] if reference.parent else []
        annotates = any(
            each in (getattr(up, "annotation", 0), getattr(up, "returns", 0)) for each, up in pairwise(line)
        )
        return moved("typing.Any") if annotates else None

    respell(job, codes.REMOVED_IMPORT, has_no_successor, choose)


@fixer(Phase.IMPORTS)
def rewrite_test_tube(job: Job) -> None:
    """Without a search, test-tube's parser is a plain one. An import that nothing uses goes."""

    def choose(reference: Reference) -> Successor | None:
        if not reference.dotted.endswith(".HyperOptArgumentParser") or job.project.attributes(*_FOR_A_SEARCH):
            return None
        return Successor("HyperOptArgumentParser", helper=tailored("old_utilities"))

    respell(job, codes.TEST_TUBE, lambda dotted: dotted.partition(".")[0] == "test_tube", choose)
