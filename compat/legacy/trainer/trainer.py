"""`Trainer`: its arguments, its parts, and the methods that scripts call."""

from __future__ import annotations

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from copy import copy, deepcopy
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import torch

from compat.bridge.optimizer import LightningOptimizer
from compat.bridge.schedulers import SchedulerConfigs
from compat.bridge.strategy import StrategyView
from compat.diagnostics import codes, warn_deprecated
from compat.errors import MisconfigurationException
from compat.legacy import argparse_helpers
from compat.legacy.callbacks.accumulation import GradientAccumulationScheduler
from compat.legacy.callbacks.checkpoint.ranking import Checkpoint
from compat.legacy.callbacks.early_stopping.base import BaseEarlyStopping
from compat.legacy.loggers.base import DummyLogger, LoggerCollection
from compat.legacy.parallel import LightningDataParallel
from compat.legacy.profilers import profiler_for
from compat.legacy.signatures import as_released
from compat.legacy.trainer import arguments
from compat.legacy.trainer.aliases import aliases
from compat.legacy.trainer.parts.callbacks import Callbacks
from compat.legacy.trainer.parts.callbacks_v0 import NamedCallbacks
from compat.legacy.trainer.parts.callbacks_v1 import ListedCallbacks
from compat.legacy.trainer.parts.checkpoints import Checkpoints
from compat.legacy.trainer.parts.data import Data
from compat.legacy.trainer.parts.hardware import Hardware
from compat.legacy.trainer.parts.loggers import Loggers
from compat.legacy.trainer.running import calls, inspection
from compat.legacy.trainer.running.runs import joining_run
from compat.legacy.trainer.running.stages import StageRunner
from compat.legacy.trainer.views.internals import internal
from compat.legacy.tuning.state import TuningState
from compat.legacy.tuning.tuner import Tuner
from compat.loop.context import RunContext
from compat.loop.counters import Counters
from compat.loop.data import loading
from compat.loop.hooks.dispatch import Hooks, defines
from compat.loop.metrics.result_log import ResultLog
from compat.loop.metrics.store import as_scalars
from compat.loop.optimization import optimizers
from compat.loop.state import LoopState
from compat.releases import active_release
from compat.runtime.environments import SLURMEnvironment

_Trainer = TypeVar("_Trainer", bound="Trainer")


class Trainer(LoopState):
    """The imitated release's Trainer. docs/trainer.md lists its arguments, and `aliases` adds other names."""

    # The settings that the loop does not read. `arguments.settle` gives each its value.
    default_root_dir: str
    weights_save_path: str
    resume_from_checkpoint: Any
    weights_summary: str | None
    prepare_data_per_node: bool
    detect_anomaly: bool
    max_time: Any
    auto_lr_find: bool | str
    auto_scale_batch_size: bool | str
    enable_pl_optimizer: bool | None
    experiment: Any
    log_gpu_memory: str | bool | None
    early_stop_callback: Any
    progress_bar_callback: Any
    progress_bar_refresh_rate: int | None
    process_position: int
    gpus: Any
    auto_select_gpus: bool
    tpu_cores: Any
    num_nodes: int
    num_processes: int
    distributed_backend: str | None
    replace_sampler_ddp: bool
    sync_batchnorm: bool
    precision: int | str
    amp_level: str
    benchmark: bool
    deterministic: bool | str | None
    plugins: Any
    cluster_environment: Any

    # What the parts work out, and scripts read.
    enable_early_stop: bool
    accumulation_scheduler: GradientAccumulationScheduler
    devices: Any
    root_device: torch.device
    root_gpu: int | None
    on_gpu: bool
    use_single_gpu: bool
    use_ddp2: bool
    use_native_amp: bool
    scaler: torch.amp.GradScaler | None
    local_rank: int
    node_rank: int
    is_slurm_managing_tasks: bool
    use_tpu = on_tpu = False

    _callback_setup: Callbacks
    _active_run: RunContext[Trainer] | None
    _function: str | None = None  # "fit", "validate", "test" or "predict"
    _status = "initializing"
    _release_would_test = False  # in place of the next fit, since a test left it in that mode
    _goes_on = _follows_calls = False  # whether earlier calls had its module, or took place at all: see GuessWatcher

    @as_released("Trainer")
    def __init__(self, **given: Any) -> None:
        super().__init__(release := active_release())
        inspection.refuse_loop_overrides(type(self), Trainer, release)
        if release.trainer_reads_environment:
            variables = vars(argparse_helpers.parse_env_variables(Trainer))
            given = variables | given if release.arguments_override_environment else given | variables
        self._given_arguments = frozenset(given)
        self._has_weights_path = given.get("weights_save_path") is not None
        settings, has_new_arguments = arguments.settle(given, release)
        vars(self).update(settings, datamodule=None, _module=None)
        self._optimizes_automatically = self.automatic_optimization is not False
        self._wrapped_optimizers: dict[int, LightningOptimizer] = {}
        self.tested_ckpt_path: Any = None
        self._callback_setup = ListedCallbacks(self) if release.has_v1_monitors else NamedCallbacks(self)
        self._hardware, self._logging, self._checkpointing = Hardware(self), Loggers(self), Checkpoints(self)
        self._data_sources, self._tuning, self.tuner = Data(self), TuningState(), Tuner(self)

        self._callback_setup.modern.has_new_arguments = has_new_arguments
        self._callback_setup.add_monitors()
        Hooks(self, None, ResultLog(self))["on_init_start"]()
        self._hardware.choose()
        self.profiler = profiler_for(self.profiler)
        self.configure_accumulated_gradients(self.accumulate_grad_batches)
        self.configure_logger(self._logging.held)
        if self.fast_dev_run and release.fast_dev_run_is_dry and self.logger is not None:
            self.configure_logger(DummyLogger())
        self._callback_setup.add_progress_bar()
        self._callback_setup.order()
        Hooks(self, None, ResultLog(self))["on_init_end"]()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_active_run": None, "_wrapped_optimizers": {}}

    def __copy__(self: _Trainer) -> _Trainer:
        """Give the copy parts of its own, since shared ones would go on working for the original."""
        twin = object.__new__(type(self))
        own = {
            name: copy(vars(self)[name])
            for name in ("_callback_setup", "_hardware", "_logging", "_checkpointing", "_data_sources")
        }
        for part in own.values():
            part._trainer = twin
        own |= {"_counters": copy(self._counters), "_tuning": deepcopy(self._tuning), "tuner": Tuner(twin)}
        vars(twin).update(self.__getstate__() | own)
        return twin

    def __init_subclass__(cls, **options: Any) -> None:
        """A default such as `global_step = 0` in a subclass or its mixin would hide the count."""
        super().__init_subclass__(**options)
        for name in ("global_step", "current_epoch", "batch_idx", "total_batch_idx"):
            if not isinstance(getattr(cls, name), property):
                setattr(cls, name, vars(LoopState)[name])

    if not TYPE_CHECKING:  # or mypy would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name == "_counters" and "_release" not in vars(self):  # a subclass sets a count ahead of our `__init__`
                return vars(self).setdefault(name, Counters(active_release()))
            if hasattr(type(self), name):  # a property raised AttributeError: let that error be seen
                return object.__getattribute__(self, name)
            if "_release" in vars(self):
                return internal(self, name)
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self)

    # Running

    fit = calls.fit
    test = calls.test
    validate = calls.validate
    predict = calls.predict
    run_evaluation = calls.run_evaluation

    def _prepare_data(self) -> None:
        with joining_run(self) as run:
            StageRunner(run).run(["prepare_data"])

    @property
    def _is_fitting(self) -> bool:
        return self._function == "fit"

    # The module, its optimizers and its loaders

    @property
    def model(self) -> Any:
        """The module, inside the wrapper that `dp` and `ddp` put around it."""
        if self.use_dp and self._module is not None:
            return LightningDataParallel(self._module, self.data_parallel_device_ids)
        wrapper = self._hardware.wrapper
        return wrapper if getattr(wrapper, "module", None) is self._module else self._module

    @model.setter
    def model(self, module: Any) -> None:
        self._module = module

    def _require_model(self) -> Any:
        if self._module is None:
            raise MisconfigurationException("This Trainer has no model yet. Call fit or test first.")
        return self._module

    def get_model(self) -> Any:
        return self._module

    def is_overridden(self, method_name: str, model: Any = None) -> bool:
        return defines(self._module if model is None else model, method_name)

    is_overriden = is_overridden

    def is_function_implemented(self, f_name: str, model: Any = None) -> bool:
        return callable(getattr(self._module if model is None else model, f_name, None))

    @property
    def enable_validation(self) -> bool:
        return self._module is not None and self.is_overridden("validation_step") and self.limit_val_batches > 0

    def init_optimizers(self, model: Any) -> optimizers.Configured:
        if self._release.init_optimizers_renews_held_ones:
            self._held_optimizers.start_fit(self.optimizers, self._release)
        return optimizers.configure(self._module if model is None else model, self._release)

    def _wrapped(self, optimizer: Any) -> LightningOptimizer:
        if isinstance(optimizer, LightningOptimizer):
            return optimizer
        known = self._wrapped_optimizers
        if id(optimizer) not in known:
            self._wrapped_optimizers = {id(each): known[id(each)] for each in self.optimizers if id(each) in known}
            wrapper = self._wrapped_optimizers[id(optimizer)] = LightningOptimizer(optimizer)
            wrapper._trainer = self
        return self._wrapped_optimizers[id(optimizer)]

    @property
    def lr_scheduler_configs(self) -> SchedulerConfigs:
        return SchedulerConfigs(self)

    def reset_train_dataloader(self, model: Any = None) -> None:
        with joining_run(self, model) as run:
            loading.load_training(run)

    def reset_val_dataloader(self, model: Any = None) -> None:
        with joining_run(self, model) as run:
            loading.load_evaluation(run, "val")

    def reset_test_dataloader(self, model: Any = None) -> None:
        with joining_run(self, model) as run:
            loading.load_evaluation(run, "test")

    def reset_predict_dataloader(self, model: Any = None) -> None:
        with joining_run(self, model) as run:
            loading.load_evaluation(run, "predict")

    def reset_train_val_dataloaders(self, model: Any = None) -> None:
        self.reset_train_dataloader(model)
        self.reset_val_dataloader(model)

    def transfer_batch_to_gpu(self, batch: Any, gpu_id: int | None = None) -> Any:
        return self._require_model().transfer_batch_to_device(batch, "cuda" if gpu_id is None else f"cuda:{gpu_id}")

    # Hardware

    @property
    def strategy(self) -> StrategyView:
        return self._hardware.strategy or StrategyView(self)

    @property
    def accelerator(self) -> Any:
        """In 1.0 it was another name for `distributed_backend`."""
        strategy = self._hardware.strategy
        return vars(self)["distributed_backend"] if strategy is None else strategy.accelerator

    @accelerator.setter
    def accelerator(self, backend: Any) -> None:
        vars(self)["distributed_backend"] = backend

    @property
    def num_devices(self) -> int:
        return len(self._hardware.plan.devices)

    @property
    def num_gpus(self) -> int:
        """The GPUs that the script asked for, even under `--accelerator cpu`.

        Scripts scale rates and batch sizes by it.
        """
        return len(self.data_parallel_device_ids or ())

    @property
    def is_global_zero(self) -> bool:
        """Also before a fit, when the early releases' `global_rank` is still 0 on every rank."""
        return self.global_rank == 0 and self._hardware.rank.rank == 0

    @property
    def slurm_job_id(self) -> int | None:
        """The default logger's version under SLURM, so that a requeued job goes on in its own folder."""
        return SLURMEnvironment.job_id()

    def auto_add_sampler(self, dataloader: Any, train: bool) -> Any:
        return self._hardware.add_sampler(dataloader, train)

    # Callbacks

    @property
    def checkpoint_callback(self) -> Any:
        return self._callback_setup.checkpoint_callback

    @checkpoint_callback.setter
    def checkpoint_callback(self, callback: Any) -> None:
        vars(self)["checkpoint_callback"] = callback

    @property
    def checkpoint_callbacks(self) -> list[Any]:
        return self._callback_setup.of_kind(Checkpoint)

    @property
    def early_stopping_callbacks(self) -> list[Any]:
        return self._callback_setup.of_kind(BaseEarlyStopping)

    def configure_accumulated_gradients(self, accumulate_grad_batches: Any) -> None:
        self._callback_setup.configure_accumulation(accumulate_grad_batches)

    # Loggers and metrics

    @property
    def logger(self) -> Any:
        held = self._logging.held
        is_split = isinstance(held, LoggerCollection) and self._release.trainer_shows_first_logger
        return next(iter(held), None) if is_split else held

    @logger.setter
    def logger(self, logger: Any) -> None:
        vars(self)["logger"] = logger

    @property
    def loggers(self) -> list[Any]:
        held = self._logging.held
        return held._logger_iterable if isinstance(held, LoggerCollection) else [] if held is None else [held]

    @loggers.setter
    def loggers(self, loggers: Iterable[Any] | None) -> None:
        self.configure_logger(list(loggers or ()) or None)

    @property
    def log_dir(self) -> Any:
        return self._logging.folder() or self.default_root_dir

    def configure_logger(self, logger: Any) -> None:
        self._logging.configure(logger)

    def log_metrics(self, metrics: dict[str, Any], grad_norm_dic: dict[str, Any], step: int | None = None) -> None:
        self._logging.log_row(metrics, grad_norm_dic, step)

    def _flush_loggers(self) -> None:
        self._logging.held.save()

    def _own_bar_entries(self) -> dict[str, Any]:
        return self._logging.own_bar_entries()

    @property
    def callback_metrics(self) -> dict[str, Any]:
        return self._metric_store.callback_metrics()

    @callback_metrics.setter
    def callback_metrics(self, metrics: dict[str, Any]) -> None:
        self._metric_store.callback = metrics

    @property
    def progress_bar_metrics(self) -> dict[str, Any]:
        return self._metric_store.bar_metrics()

    @progress_bar_metrics.setter
    def progress_bar_metrics(self, metrics: dict[str, Any]) -> None:
        self._metric_store.bar = metrics

    @property
    def logged_metrics(self) -> dict[str, Any]:
        return self._metric_store.logged_metrics(getattr(self._module, "_device", None))

    @property
    def running_loss(self) -> Any:
        losses = self._metric_store.running_loss
        return [float(loss) for loss in losses.values()] if self._release.running_loss_is_a_list else losses

    @property
    def avg_loss(self) -> float:
        mean = self._metric_store.running_loss.mean()
        if mean is None:
            return 0.0 if self._release.running_loss_is_a_list else math.nan
        return float(mean)

    @property
    def progress_bar_dict(self) -> dict[str, Any]:
        hook = self._release.bar_entries_hook
        own = self._own_bar_entries() if hook is None else getattr(self._module, hook)()
        return {**own, **self.progress_bar_metrics}

    def add_progress_bar_metrics(self, metrics: Mapping[str, Any]) -> None:
        self._metric_store.bar.update(metrics)

    def add_tqdm_metrics(self, metrics: Mapping[str, Any]) -> None:
        self.add_progress_bar_metrics(metrics)

    def metrics_to_scalars(self, metrics: Mapping[str, Any]) -> dict[str, Any]:
        return as_scalars(metrics)

    # Checkpoints

    @property
    def ckpt_path(self) -> Any:
        """From 1.1 the file that the latest call loaded. Before, the folder that files go to."""
        return self._checkpointing.loaded_file if self._release.has_v1_monitors else self.weights_save_path

    @ckpt_path.setter
    def ckpt_path(self, path: Any) -> None:
        if "_checkpointing" in vars(self) and self._release.has_v1_monitors:  # a subclass may assign it ahead of those
            self._checkpointing.loaded_file = path
        else:
            self.weights_save_path = path

    def dump_checkpoint(self, weights_only: bool = False) -> dict[str, Any]:
        return self._checkpointing.dump(weights_only)

    def save_checkpoint(self, filepath: Any, weights_only: bool = False, storage_options: Any = None) -> None:
        self._checkpointing.save(filepath, weights_only, storage_options)

    def restore(self, checkpoint_path: Any, on_gpu: bool = False) -> None:
        self._checkpointing.restore(checkpoint_path, on_gpu)

    def restore_training_state(self, checkpoint: dict[str, Any]) -> None:
        self._checkpointing.restore_training_state(checkpoint)

    def hpc_save(self, folderpath: Any, logger: Any = None) -> str:
        return self._checkpointing.hpc_save(folderpath, logger)

    def hpc_load(self, folderpath: Any, on_gpu: bool = False) -> None:
        self._checkpointing.hpc_load(folderpath, on_gpu)

    # Tuning

    def tune(self, model: Any, *args: Any, **kwargs: Any) -> Any:
        return self.tuner.tune(model, *args, **kwargs)

    def lr_find(self, model: Any, *args: Any, **kwargs: Any) -> Any:
        return self.tuner.lr_find(model, *args, **kwargs)

    def scale_batch_size(self, model: Any, *args: Any, **kwargs: Any) -> Any:
        return self.tuner.scale_batch_size(model, *args, **kwargs)

    # The command line

    @classmethod
    def add_argparse_args(cls, parent_parser: ArgumentParser, **kwargs: Any) -> ArgumentParser:
        warn_deprecated(codes.ARGPARSE, "add_argparse_args")
        return argparse_helpers.add_argparse_args(cls, parent_parser, **kwargs)

    @classmethod
    def from_argparse_args(cls: type[_Trainer], args: Namespace | ArgumentParser, **kwargs: Any) -> _Trainer:
        warn_deprecated(codes.ARGPARSE, "from_argparse_args")
        return argparse_helpers.from_argparse_args(cls, args, **kwargs)

    parse_argparser: ClassVar[Any] = classmethod(argparse_helpers.parse_argparser)
    get_deprecated_arg_names: ClassVar[Any] = classmethod(argparse_helpers.get_deprecated_arg_names)
    default_attributes: ClassVar[Any] = classmethod(argparse_helpers.default_attributes)
    get_init_arguments_and_types: ClassVar[Any] = classmethod(argparse_helpers.get_init_arguments_and_types)


for _name, _descriptor in aliases().items():
    setattr(Trainer, _name, _descriptor)
