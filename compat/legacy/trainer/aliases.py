"""What only scripts ask a Trainer: other releases' names for its attributes, and values that follow from them.

Nothing here has state. Our own code uses none of it, so mypy does not see it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tqdm.auto import tqdm

from compat.core.dict_result import ProcessedOutput, split_output
from compat.core.distributed import reduce_distributed_output
from compat.diagnostics import add_to_summary, codes, warn_deprecated
from compat.legacy.callbacks.prediction_writer import BasePredictionWriter
from compat.legacy.trainer import arguments
from compat.legacy.trainer.states import LiveState, RunningStage, TrainerFn, TrainerState, TrainerStatus
from compat.legacy.trainer.views import connectors, loops, methods
from compat.legacy.trainer.views.precision import precision_view
from compat.legacy.utilities.enums import DeviceType, DistributedType
from compat.loop.data.loading import evaluation_limits
from compat.loop.descriptors import forwarded

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_OTHER_NAMES = {
    # `accelerator` came to mean more, and has a property of its own.
    **{name: setting for name, setting in arguments.RENAMED.items() if name != "accelerator"},
    "batch_nb": "batch_idx",
    "total_batch_nb": "total_batch_idx",
    "split_nb": "split_idx",
    "nb_training_batches": "num_training_batches",
    "nb_tng_batches": "num_training_batches",
    "nb_val_batches": "num_val_batches",
    "nb_test_batches": "num_test_batches",
    "proc_rank": "global_rank",
    "single_gpu": "use_single_gpu",
    "num_gpu_nodes": "num_nodes",
    "training_type_plugin": "strategy",
    "_accelerator_connector": "accelerator_connector",
    "tqdm_metrics": "progress_bar_metrics",
    "training_tqdm_dict": "progress_bar_dict",
    "tng_tqdm_dic": "progress_bar_dict",
    "sanity_checking": "running_sanity_check",
    "lightning_module": "_module",
    "_logger_connector": "logger_connector",
    "_default_root_dir": "default_root_dir",
    "_weights_save_path": "weights_save_path",
    "is_distributed": "_hardware.plan.is_distributed",
}


def aliases() -> dict[str, Any]:
    """The descriptors for the Trainer's class, by name."""
    views: dict[str, Callable[[Trainer], Any]] = {
        "state": _state,
        "total_batches": _total_batches,
        "estimated_stepping_batches": _estimated_stepping_batches,
        "train_loop": lambda trainer: loops.TrainLoop(trainer, "train_loop"),
        "logger_connector": lambda trainer: connectors.LoggerConnector(trainer, "logger_connector"),
        "accelerator_backend": _accelerator_backend,
        "disable_validation": lambda trainer: not trainer.enable_validation,
        "lightning_optimizers": _lightning_optimizers,
        "early_stopping_callback": lambda trainer: next(iter(trainer.early_stopping_callbacks), None),
        "prediction_writer_callbacks": lambda trainer: trainer._callback_setup.of_kind(BasePredictionWriter),
        "accelerator_connector": lambda trainer: trainer,  # which has what scripts read there, such as `use_ddp`
        "precision_plugin": precision_view,
        "data_parallel": lambda trainer: trainer.use_dp or trainer.use_ddp or trainer.use_ddp2,
        "device_ids": lambda trainer: list(trainer._hardware.plan.gpu_ids or range(trainer.num_devices)),
        "distributed_sampler_kwargs": lambda trainer: getattr(trainer.strategy, "distributed_sampler_kwargs", None),
        "_device_type": lambda trainer: DeviceType.GPU if trainer.on_gpu else DeviceType.CPU,
        "_distrib_type": _distributed_type,
    }
    return {
        **{name: forwarded(path) for name, path in _OTHER_NAMES.items()},
        **{name: property(read) for name, read in views.items()},
        **{f"{part}_progress_bar": _bar(f"{part}_progress_bar") for part in ("main", "val", "test")},
        **{f"{part}_loop": loops.loop_property(f"{part}_loop") for part in ("validate", "test")},
        "predict_loop": loops.loop_property("predict_loop", loops.PredictionLoop),
        "fit_loop": loops.loop_property("fit_loop", loops.FitLoop),
        "_lightning_optimizers": property(_lightning_optimizers, lambda each, _: methods.renew_held_optimizers(each)),
        **{f"_last_{split}_dl_reload_epoch": _reload_epoch(split) for split in ("train", "val")},
        "training": _is_at("train"),
        "validating": _is_at("validate"),
        "predicting": _is_at("predict"),
        "evaluating": _is_at("validate", "test"),
        "show_progress_bar": property(_shows_bar, _show_bar),
        "get_train_dataloader": lambda trainer: trainer.train_dataloader,
        "get_val_dataloaders": lambda trainer: trainer.val_dataloaders,
        "get_test_dataloaders": lambda trainer: trainer.test_dataloaders,
        # Forks of the old loop call these three.
        "process_output": _processing("process_output"),
        "process_dict_result": _processing("process_dict_result"),
        "reduce_distributed_output": _reduce_distributed_output,
    }


def _accelerator_backend(trainer: Trainer) -> Any:
    """Up to 1.0 `accelerator` is an argument's value, and this is the object."""
    return trainer.accelerator if trainer._release.has_strategies else trainer.strategy


def _lightning_optimizers(trainer: Trainer) -> dict[int, Any]:
    return dict(enumerate(map(trainer._wrapped, trainer.optimizers)))


def _reload_epoch(split: str) -> property:
    """Scripts set it back to have the loaders asked for again."""
    return property(
        lambda trainer: trainer._loaded_in_epoch.get(split, -math.inf),
        lambda trainer, epoch: trainer._loaded_in_epoch.update({split: epoch}),
    )


def _stage(trainer: Trainer) -> str | None:
    return "sanity_check" if trainer.running_sanity_check else trainer._running_stage


def _is_at(*stages: str) -> property:
    def write(trainer: Trainer, is_on: bool) -> None:
        if is_on or _stage(trainer) in stages:
            trainer._running_stage = stages[0] if is_on else None

    return property(lambda trainer: _stage(trainer) in stages, write)


def _state(trainer: Trainer) -> TrainerState | LiveState:
    if not trainer._release.state_has_parts:
        return TrainerState(trainer._status.upper())
    stage, function = _stage(trainer), "tune" if trainer.tuner.is_running else trainer._function
    state = LiveState(
        TrainerStatus(trainer._status),
        TrainerFn(function) if function else None,
        RunningStage(stage) if stage else None,
    )
    vars(state)["_trainer"] = trainer
    return state


def _distributed_type(trainer: Trainer) -> DistributedType | None:
    name = getattr(trainer.strategy, "strategy_name", None)
    return None if trainer._hardware.plan.mode == "single" or name is None else DistributedType(name)


def _bar(name: str) -> property:
    """A property for one of the bars. If no such bar is drawn, a disabled one takes the script's calls."""

    def read(trainer: Trainer) -> Any:
        bar = getattr(trainer.progress_bar_callback, name, None)
        return tqdm(disable=True) if bar is None else bar

    return property(read)


def _shows_bar(trainer: Trainer) -> bool:
    return trainer.progress_bar_callback is not None and getattr(trainer.progress_bar_callback, "is_enabled", True)


def _show_bar(trainer: Trainer, shown: bool) -> None:
    if trainer.progress_bar_callback is not None:
        (trainer.progress_bar_callback.enable if shown else trainer.progress_bar_callback.disable)()


def _total_batches(trainer: Trainer) -> float:
    """The number of batches in the current epoch, including its validations."""
    training = trainer.num_training_batches
    if training == math.inf or (trainer.current_epoch + 1) % (trainer.check_val_every_n_epoch or 1):
        return training
    pooled = trainer.num_val_batches
    each = sum(evaluation_limits(trainer, "val")) if isinstance(pooled, list) else pooled
    return training + each * (training // trainer.val_check_batch)


def _estimated_stepping_batches(trainer: Trainer) -> float:
    limit = math.inf if trainer.max_steps in (None, 0, -1) else trainer.max_steps or math.inf
    if trainer.max_epochs in (None, -1) and (limit == math.inf or not trainer._release.estimates_one_epoch):
        return limit
    if "train" not in trainer._loaded_in_epoch:  # by this fit
        trainer.reset_train_dataloader()
    if trainer.num_training_batches == math.inf:
        return trainer.max_steps or math.inf  # -1 where there is no limit
    rounded = math.ceil if trainer._release.steps_on_leftover_batches else math.floor
    steps = rounded(trainer.num_training_batches / trainer.accumulate_grad_batches) * max(trainer.max_epochs or 0, 1)
    if trainer.max_epochs in (None, -1) and steps < limit:
        add_to_summary(
            "quirk", f"trainer.estimated_stepping_batches gave one epoch's {steps} steps, not max_steps={limit}."
        )
    return min(steps, limit)


def _processing(name: str) -> Callable[..., ProcessedOutput]:
    def process(trainer: Trainer, output: Any, train: bool = False) -> ProcessedOutput:
        warn_deprecated(codes.TRAINER_PROCESSING, name)
        replicas = trainer.num_devices if train and (trainer.use_dp or trainer.use_ddp2) else 1
        return split_output(output, train, replicas, trainer._release.aliases, trainer._release.bar_key)

    return process


def _reduce_distributed_output(trainer: Trainer, output: Any, num_gpus: int) -> Any:
    warn_deprecated(codes.TRAINER_PROCESSING, "reduce_distributed_output")
    return reduce_distributed_output(output, num_gpus)
