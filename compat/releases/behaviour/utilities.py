"""The tools beside the loop: seeding, the model summary, profilers and the package's names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, layered, since, words


@behaviours
class Utilities:
    seed_variable: Literal["PYTHONHASHSEED", "PL_GLOBAL_SEED"] = changes("PYTHONHASHSEED", {"0.9.1": "PL_GLOBAL_SEED"})
    cleaning_drops: Literal["callables", "unpicklables"] = changes(
        "callables", {"0.9.1": "unpicklables"}, harmless=True
    )
    settings_reach_datamodule: bool = since("0.9.1")
    #: A setting is written wherever it is kept. It is read from the data module, else `hparams`, else the module.
    settings_have_many_holders: bool = since("1.1.0")
    settings_reach_datamodule_hparams: bool = since("1.7.0")
    missing_setting_error: type[Exception] = changes(ValueError, {"1.2.0": AttributeError}, harmless=True)
    #: What `reset_seed` made of `workers`: it forgot it, then read the text "0" as true. None is as it was given.
    reseeding_seeds_workers: bool | None = changes(None, {"1.3.0": False, "1.3.6": True, "1.5.0": None})
    isolates_gpu_streams: bool = since("1.8.0")
    #: when a batch is moved
    opens_dataclasses: bool = since("1.4.0", harmless=True)
    logger_name: str = changes("lightning", {"1.1.7": "pytorch_lightning"}, harmless=True)
    #: Each layer is fed the output of the one before, in whatever mode the model is: dropout draws random numbers, and
    #: batch norm learns from the example. Later, the whole model runs once in eval mode.
    summary_chains_layers: bool = before("0.8.0")
    summary_casts_example: bool = between("0.8.0", "0.8.5")
    #: It runs the example under the Trainer's precision, as a step is run.
    summary_follows_precision: bool = since("1.5.7")
    default_summary_mode: Literal["full", "top"] = changes("full", {"0.8.0": "top"}, harmless=True)
    counts_have_decimals: bool = since("1.0.8", harmless=True)
    examples_pass_batch_hooks: bool = since("1.2.0")
    summary_has_totals: bool = since("1.1.0", harmless=True)
    #: None where the loop showed it
    summary_callback_hook: str | None = changes(None, {"1.5.0": "on_pretrain_routine_start", "1.6.0": "on_fit_start"})
    #: `on_epoch_start` came to be called in validation too
    bar_epoch_hook: str = changes("on_epoch_start", {"1.2.0": "on_train_epoch_start"}, harmless=True)
    bar_has_get_metrics: bool = since("1.5.0", harmless=True)
    profiles_have_stages: bool = since("1.3.0", harmless=True)
    gpu_memory_name: str = changes("gpu_{}", {"0.10.0": "gpu_id: {}/memory.used (MB)"}, harmless=True)
    names_memory_extremes: bool = since("0.7.2", harmless=True)
    #: it had its own metric names, and read every GPU of the machine
    gpu_usage_logger_is_separate: bool = before("0.10.0", harmless=True)
    gpu_stats_follow_row_interval: bool = since("1.0.4", harmless=True)
    #: These names mean another thing than they did in 0.x. `compat.legacy.paths` says what each stands for.
    redefined_names: Mapping[str, None] = layered(
        {
            "1.1.0": dict.fromkeys(
                words("""ModelCheckpoint EarlyStopping LearningRateMonitor AMPType apply_to_collection Accelerator
                CPUAccelerator GPUAccelerator DDPPlugin ClusterEnvironment SLURMEnvironment TorchElasticEnvironment
                LightningEnvironment""")
            ),
            "1.1.7": {"_logger": None, "log": None},
            "1.2.0": {"WandbLogger": None},
            "1.3.0": {"TrainerState": None, "Profiler": None},
            "1.7.0": {"gather_all_tensors": None},
        },
        harmless=True,
    )
    #: Scripts import plugins, strategies and their like for annotations, or for a branch that they do not take.
    names_hardware_by_class: bool = since("1.1.0", harmless=True)
