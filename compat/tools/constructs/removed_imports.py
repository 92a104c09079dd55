"""Lightning's modules and names that have moved or gone. `old_package` rewrites the statements that import them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases import names as old_names
from compat.tools.analysis import NEW_PACKAGE, OLD_PACKAGE, Project, RawFinding, lightning2, lightning_path
from compat.tools.analysis.classes import is_in_old_package
from compat.tools.analysis.facts.configs import yaml_items
from compat.tools.analysis.facts.names import (
    RENAMED_CLASSES,
    RENAMED_MODULES,
    is_gone,
    is_old_name,
    old_names_in_text,
    other_package,
    successor,
)
from compat.tools.analysis.findings import Node
from compat.tools.analysis.uses import missing_names
from compat.tools.analysis.yaml_files import Item
from compat.tools.constructs import results
from compat.tools.editing.job import Job
from compat.tools.emit.spelling import spelling
from compat.tools.registry import REMEDIES, Phase, as_code, finder, fixer, remedy_for

# Their own files find where these are used, but not where they are imported.
_OWN_RULES = {**results.RULES, "data_loader": codes.DATA_LOADER, "TestTubeLogger": codes.TEST_TUBE}
# `import lightning.pytorch` does not load these, so they are no attributes of their packages.
_NOT_LOADED = ("cli.", "demos.", "serve.", "loggers.neptune.", "plugins.environments.", "utilities.deepspeed.")
_MERELY_RENAMED = ("LearningRateLogger", "ProgressBarBase", "LightningLoggerBase", "BaseProfiler")


REMEDIES[codes.REMOVED_IMPORT] |= {
    **as_code({name: RENAMED_CLASSES[name] for name in _MERELY_RENAMED}),
    "GPUStatsMonitor GpuUsageLogger XLAStatsMonitor": "`callbacks.DeviceStatsMonitor`",
    "LoggerCollection": "a plain list of loggers",
    "NeptuneLogger TrainsLogger": "the integration that the service itself offers",
    **as_code(RENAMED_MODULES),
    "ModelSummary memory": "`utilities.model_summary`, with `max_depth` in place of `mode`",
    "get_memory_profile get_gpu_memory_map": "`accelerators.cuda.get_nvidia_gpu_stats(device)`",
    "LightningDistributedDataParallel": "`torch.nn.parallel.DistributedDataParallel`, which `DDPStrategy` builds",
    "LightningDataParallel": '`strategy="ddp"`: there is no "dp"',
    "DDPPlugin DDPSpawnPlugin DDPSpawnStrategy": (
        '`strategies.DDPStrategy`; to spawn the processes, give it `start_method="spawn"`'
    ),
    "DeepSpeedPlugin": "`strategies.DeepSpeedStrategy`",
    "SingleDevicePlugin": "`strategies.SingleDeviceStrategy`",
    "TrainingTypePlugin": "`strategies.Strategy`",
    "DDPShardedPlugin DDPShardedStrategy DDPFullyShardedNativeStrategy": "`strategies.FSDPStrategy`",
    "DataParallelPlugin DataParallelStrategy DDP2Plugin HorovodPlugin HorovodStrategy": (
        "`strategies.DDPStrategy`: the mode is gone"
    ),
    "NativeMixedPrecisionPlugin ApexMixedPrecisionPlugin": "`plugins.MixedPrecision`",
    "GPUAccelerator": "`accelerators.CUDAAccelerator`",
    "LightningLite": "`lightning.Fabric`",
    "QuantizationAwareTraining": "torch's own quantization, called from a callback",
    "Loop FitLoop TrainingEpochLoop OptimizerLoop": (
        "manual optimization, or a loop of your own on `lightning.Fabric`"
    ),
    "EPOCH_OUTPUT": "`list`",
    "get_filesystem": "`fsspec.core.url_to_fs(path)[0]`",
    "AMPType APEX_AVAILABLE NATIVE_AMP_AVALAIBLE": "nothing: mixed precision is always torch's own",
    "auto_move_data": "`x.to(self.device)` in `forward`",
    "apply_to_collection": "`lightning_utilities.apply_to_collection`",
    "load": "`torch.load`",
    "atomic_save": "`trainer.save_checkpoint`",
    "sync_ddp sync_ddp_if_available": "`trainer.strategy.reduce(tensor)`",
    "gather_all_tensors gather_all_tensors_if_available all_gather_ddp_if_available": "`self.all_gather(tensor)`",
    "add_default_args": "the flags that you use, as in LC302",
}


@finder
def find(project: Project) -> Iterator[RawFinding]:
    yield from (_gone_name(use.dotted, use.node) for use in missing_names(project, is_gone))
    yield from (_gone_name(name, place) for place, name in old_names_in_text(project) if is_gone(name))
    for item in yaml_items(project):
        if item.value and lightning_path(item.value) and is_gone(item.value) and not is_old_name(item.value):
            yield _gone_name(item.value, item)._replace(fixable=False)


def _gone_name(dotted: str, node: Node | Item) -> RawFinding:
    parts = (lightning_path(dotted) or dotted).split(".")
    if own := next((part for part in parts if part in _OWN_RULES), None):
        return RawFinding(_OWN_RULES[own], node, "@data_loader" if own == "data_loader" else own)
    if "test_tube" in parts or "test_tube_logger" in parts:
        return RawFinding(codes.TEST_TUBE, node, dotted)
    if parts[0] == "metrics":
        return RawFinding(codes.OLD_METRICS, node, dotted)
    rule = codes.REMOVED_IMPORT
    for part in reversed(parts):
        if remedy := remedy_for(rule, part):
            return RawFinding(rule, node, dotted, remedy=remedy)
        if part in lightning2.HOMES:
            home = ".".join(filter(None, [NEW_PACKAGE, lightning2.HOMES[part], part]))
            return RawFinding(rule, node, dotted, remedy=f"`{home}`")
    return RawFinding(
        rule, node, dotted, remedy="copy it into the project from the source of the old Lightning", fixable=False
    )


@fixer(Phase.IMPORTS)
def rewrite(job: Job) -> None:
    project = job.project
    for source in project.sources:
        for node in project.nodes(ast.Attribute, source) if OLD_PACKAGE in source.text else ():
            if isinstance(node.value, ast.Name) and is_in_old_package(project.dotted(node.value)):
                with job.attempt(codes.REMOVED_IMPORT, node.value):
                    _chain(job, node.value)


def _chain(job: Job, root: ast.Name) -> None:
    """`pl.logging.TensorBoardLogger` becomes `pl.loggers.TensorBoardLogger`."""
    project = job.project
    start = path = lightning_path(project.dotted(root)) or ""
    node: ast.expr = root
    while old_names.span_of(path) is not None and isinstance(parent := project.parent(node), ast.Attribute):
        node, path = parent, f"{path}.{parent.attr}".lstrip(".")
    new, home = successor(job.release, path), successor(job.release, start)
    if node is root:
        return
    if package := other_package(job.release, path):
        job.edit.replace(node, spelling(job, f"{package}.{path.rpartition('.')[2]}", node))
    elif new is not None and not _leads_to(home, new):
        job.edit.replace(node, spelling(job, f"{NEW_PACKAGE}.{new}", node))
    elif new is not None and home is not None and new.removeprefix(home) != path.removeprefix(start):
        job.edit.replace(node, f"{root.id}.{new.removeprefix(home).lstrip('.')}")


def _leads_to(module: str | None, path: str) -> bool:
    """Whether attributes alone lead from an imported module of Lightning 2 to that path."""
    if module is None or (module and not f"{path}.".startswith(f"{module}.")):
        return False
    return f"{module}.".startswith(_NOT_LOADED) or not path.startswith(_NOT_LOADED)
