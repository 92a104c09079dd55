"""What stands behind each old name. Which release had a name, and in which module, is `compat.releases.names`."""

from __future__ import annotations

from importlib import import_module
from typing import Any

# A module below `compat`, and the old names that it holds. An old name means the same in every old module.
_SERVED = {
    "errors": "MisconfigurationException",
    "core.result": "Result TrainResult EvalResult",
    "core.distributed": "reduce_distributed_output",
    "legacy.trainer": "Trainer",
    "legacy.trainer.states": "TrainerState",
    "legacy.module": "LightningModule",
    "legacy.module.hooks": "ModelHooks",
    "legacy.module.decorators": "data_loader auto_move_data",
    "legacy.datamodule": "LightningDataModule",
    "legacy.parallel": "LightningDataParallel LightningDistributedDataParallel",
    "legacy.callbacks.base": "Callback",
    "legacy.callbacks.accumulation": "GradientAccumulationScheduler",
    "legacy.callbacks.early_stopping": "EarlyStopping",
    "legacy.callbacks.model_checkpoint": "ModelCheckpoint",
    "legacy.callbacks.learning_rates": "LearningRateLogger LearningRateMonitor",
    "legacy.callbacks.progress": "ProgressBar ProgressBarBase convert_inf",
    "legacy.callbacks.gpu_stats": "GPUStatsMonitor GpuUsageLogger",
    "legacy.loggers.base": """LightningLoggerBase LoggerCollection DummyLogger DummyExperiment merge_dicts
        rank_zero_experiment""",
    "legacy.loggers.tensorboard": "TensorBoardLogger",
    "legacy.loggers.csv": "CSVLogger ExperimentWriter",
    "legacy.loggers.test_tube": "TestTubeLogger",
    "legacy.loggers.wandb": "WandbLogger",
    "legacy.loggers.mlflow": "MLFlowLogger",
    "legacy.loggers.hosted": "CometLogger NeptuneLogger TrainsLogger",
    "legacy.hparams_files": """load_hparams_from_tags_csv save_hparams_to_tags_csv load_hparams_from_yaml
        save_hparams_to_yaml convert update_hparams""",
    "legacy.profilers": "BaseProfiler PassThroughProfiler SimpleProfiler Profiler AdvancedProfiler",
    "legacy.summary": "ModelSummary LayerSummary get_human_readable_count parse_batch_shape UNKNOWN_SIZE",
    "legacy.tuning.tuner": "Tuner",
    "legacy.tuning.lr_finder": "lr_find",
    "legacy.tuning.batch_size": "scale_batch_size",
    "legacy.argparse_helpers": """add_argparse_args from_argparse_args parse_argparser get_init_arguments_and_types
        parse_env_variables add_default_args _gpus_arg_default""",
    "legacy.utilities.seed": "seed_everything",
    "legacy.utilities.apply_func": "apply_to_collection move_data_to_device TransferableDataType",
    "legacy.utilities.parsing": """AttributeDict clean_namespace is_picklable str_to_bool strtobool str_to_bool_or_str
        flatten_dict lightning_hasattr lightning_getattr lightning_setattr get_init_args collect_init_args""",
    "legacy.utilities.distributed": """rank_zero_only rank_zero_warn rank_zero_info rank_zero_debug _logger ReduceOp
        find_free_network_port sync_ddp sync_ddp_if_available gather_all_tensors gather_all_tensors_if_available""",
    "legacy.utilities.cloud_io": "load atomic_save get_filesystem",
    "legacy.utilities.memory": """recursive_detach is_oom_error is_cuda_out_of_memory is_cudnn_snafu
        is_out_of_cpu_memory garbage_collection_cuda get_memory_profile get_gpu_memory_map""",
    "legacy.utilities.data": "has_len has_iterable_dataset",
    "legacy.utilities.constants": """FLOAT16_EPSILON FLOAT32_EPSILON FLOAT64_EPSILON APEX_AVAILABLE AMPType
        NATIVE_AMP_AVALAIBLE XLA_AVAILABLE TPU_AVAILABLE HOROVOD_AVAILABLE""",
}
_HOMES = {name: module for module, names in _SERVED.items() for name in names.split()}
_IMPORTED_AS = {"log": "_logger", "pl_load": "load"}

# Why the rest is not served, by the start of its path.
_LOOP = "It is a part of the old loop, which is replaced as a whole. Use a module's hooks or a callback."
_HARDWARE = "Devices and processes are run by Lightning Fabric. Choose them with the Trainer's arguments."
_UNSERVED = {
    "trainer": _LOOP,
    "models": _LOOP,
    "testing": "It is a fixture of Lightning's own tests. Write a small LightningModule instead.",
    **dict.fromkeys(("accelerators", "plugins", "cluster_environments", "distributed", "overrides"), _HARDWARE),
}


def resolve(path: str, name: str) -> Any:
    """The object behind `pytorch_lightning.<path>.<name>`. Raises LookupError if there is none."""
    if path.partition(".")[0] == "metrics" and name not in _HOMES.keys() - {"convert"}:
        return import_module("compat.legacy.metrics").resolve(path, name)
    name = _IMPORTED_AS.get(name, name)
    home = _HOMES[name]
    return getattr(import_module(f"compat.{home}"), name)


def why_unserved(path: str, name: str) -> str:
    return _UNSERVED.get(path.partition(".")[0], f"`{name}` is a detail of Lightning's own code. Write it into yours.")
