"""`Trainer`: its arguments, and the methods that scripts call."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import lightning.pytorch
import torch

from compat.bridge.adapter import Adapted
from compat.bridge.mixed import mix_in
from compat.bridge.newcomers import Newcomers
from compat.errors import MisconfigurationException, refusal
from compat.legacy import argparse_helpers
from compat.legacy.callbacks.early_stopping import EarlyStopping
from compat.legacy.module import plain
from compat.legacy.parallel import LightningDataParallel
from compat.legacy.profilers import AdvancedProfiler, PassThroughProfiler, SimpleProfiler
from compat.legacy.renamed import also_named
from compat.legacy.signatures import as_released
from compat.legacy.trainer import arguments, inspection
from compat.legacy.trainer.checkpointing import Checkpointing
from compat.legacy.trainer.routine import Routine
from compat.legacy.trainer.states import TrainerState
from compat.legacy.tuning.tuner import Tuner
from compat.legacy.utilities.parsing import clean_namespace
from compat.loop import data, optimizers
from compat.loop.board import Board
from compat.loop.evaluation import Evaluation
from compat.loop.hooks import Hooks, defines
from compat.loop.run import Run
from compat.releases import active_release, names
from compat.rules import notify, table, warn

_Trainer = TypeVar("_Trainer", bound="Trainer")
_PROFILERS = {True: SimpleProfiler, "simple": SimpleProfiler, "advanced": AdvancedProfiler}
_UNSAID = type("Default", (str,), {})("best")  # equal to the old default, but known from a "best" that was written out
_FROM_DATAMODULE = ("train_dataloader", "val_dataloader", "test_dataloader", "transfer_batch_to_device")


@dataclass
class _GivenLoader:
    """Takes the place of a module's `*_dataloader` method."""

    dataloader: Any
    patch_loader_code = ""  # the mark by which old code knows such a stand-in

    def __call__(self) -> Any:
        return self.dataloader


class Trainer(Checkpointing):
    """The Trainer of the release being imitated. docs/trainer.md lists its arguments."""

    _active_run: Run | None = None
    _wrapper: Any = None
    batch_nb = also_named("batch_idx")
    total_batch_nb = also_named("total_batch_idx")
    nb_training_batches = also_named("num_training_batches")
    nb_tng_batches = also_named("num_training_batches")
    nb_val_batches = also_named("num_val_batches")
    nb_test_batches = also_named("num_test_batches")

    @as_released("Trainer")
    def __init__(self, **given: Any) -> None:
        super().__init__()
        self._release = release = active_release()
        inspection.refuse_loop_overrides(type(self), Trainer, release)
        if release.trainer_reads_environment:
            given |= vars(argparse_helpers.parse_env_variables(Trainer))
        self._given_arguments = frozenset(given)
        self._settle_arguments(given)

        self._optimizes_automatically = self.automatic_optimization
        self._board = Board(release)
        self._module: Any = None
        self.datamodule: Any = None
        self.tested_ckpt_path: Any = None
        self.state = TrainerState.INITIALIZING
        self._sort_out_callbacks()
        self._add_monitors()
        self.checkpoint_callback = self.checkpoint_callback or next(iter(self._newcomers.savers), None)
        Hooks(self, None, release).on_init_start()

        self._choose_hardware()
        self._choose_profiler()
        self.configure_accumulated_gradients(self.accumulate_grad_batches)
        self.configure_logger(self.logger)
        self._add_progress_bar()
        Hooks(self, None, release).on_init_end()

    def _choose_profiler(self) -> None:
        if isinstance(self.profiler, (bool, str)) and self.profiler:
            kind = _PROFILERS.get(self.profiler.lower() if isinstance(self.profiler, str) else True)
            if kind is None:
                raise refusal(
                    ValueError(f'profiler is {self.profiler!r}. Give True, "simple", "advanced" or a profiler.')
                )
            self.profiler = kind()
        self.profiler = self.profiler or PassThroughProfiler()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_active_run": None, "_wrapper": None}

    def __getattr__(self, name: str) -> Any:
        if hasattr(type(self), name):  # a property raised AttributeError: let that error be seen
            return object.__getattribute__(self, name)
        if "_release" in vars(self) and names.has_name(self._release, names.TRAINER_METHODS, name):
            raise refusal(
                AttributeError(
                    f"Trainer.{name} was a part of the old loop, and is not served. Use a hook or a callback."
                )
            )
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self)

    # Fitting and testing

    def fit(
        self,
        model: Any,
        train_dataloader: Any = None,
        val_dataloaders: Any = None,
        datamodule: Any = None,
        test_dataloaders: Any = None,
        *,
        train_dataloaders: Any = None,
        ckpt_path: Any = None,
    ) -> int:
        """Train `model`. Loaders given here take the place of its methods. The last two names are Lightning 2's."""
        train_dataloader = train_dataloaders if train_dataloader is None else train_dataloader
        if isinstance(train_dataloader, lightning.pytorch.LightningDataModule):
            train_dataloader, datamodule = None, train_dataloader
        if (
            datamodule is not None
            and not self._release.has_data_modules
            and not hasattr(datamodule, "train_dataloader")
        ):
            test_dataloaders, datamodule = datamodule, None  # the fourth parameter of 0.7.1
        self._attach(model, datamodule, train=train_dataloader, val=val_dataloaders, test=test_dataloaders)
        self.should_stop = self.interrupted = False
        always_resumes_from = self.resume_from_checkpoint
        self.resume_from_checkpoint: Any = always_resumes_from if ckpt_path is None else ckpt_path
        try:
            with self._running(testing=False) as run:
                Routine(run).go(run.release.fit_stages)
        finally:
            if ckpt_path is not None:
                self.resume_from_checkpoint = always_resumes_from
        return 1

    def test(
        self,
        model: Any = None,
        test_dataloaders: Any = None,
        ckpt_path: Any = _UNSAID,
        verbose: bool = True,
        datamodule: Any = None,
        *,
        dataloaders: Any = None,
    ) -> Any:
        """Test `model`, or else the one last fitted: from 0.8 with the weights of `ckpt_path`."""
        if model is None and self._module is None:
            raise MisconfigurationException("This Trainer has no model yet. Call fit first, or test(model).")
        test_dataloaders = dataloaders if test_dataloaders is None else test_dataloaders
        if isinstance(test_dataloaders, lightning.pytorch.LightningDataModule):
            test_dataloaders, datamodule = None, test_dataloaders
        if model is None and self._release.test_rebuilds_module:
            best = getattr(self.checkpoint_callback, "best_model_path", "")
            if saved := best if ckpt_path in (_UNSAID, "best") else ckpt_path:
                model, ckpt_path = self._module.load_from_checkpoint(saved), None
        self._attach(self._module if model is None else model, datamodule, test=test_dataloaders)
        loads_best = self._release.test_loads_best_checkpoint
        path = None if model is not None else ("best" if loads_best else None) if ckpt_path is _UNSAID else ckpt_path
        if model is not None and ckpt_path is not _UNSAID and ckpt_path is not None:
            if loads_best and not self._newcomers.savers:
                notify(f"Release {self._release.version} ignores ckpt_path when test is given a model.")
            else:
                path = ckpt_path
        with self._running(testing=True) as run:
            stages = run.release.test_stages if model is not None or loads_best else ("test",)
            if model is None and path is None and run.release.test_rebuilds_module:  # it did not go through fit
                stages = ("setup", "test", "teardown_test")
            routine = Routine(run, ckpt_path=path, verbose=verbose)
            routine.go(stages if "best_weights" in stages else ("best_weights", *stages))
        return routine.results

    def validate(self, model: Any = None, dataloaders: Any = None, *, datamodule: Any = None) -> list[Any]:
        """Lightning 2's name for one validation of the model as it stands."""
        self._attach(self._require_model() if model is None else model, datamodule, val=dataloaders)
        self.val_dataloaders = None
        with self._running(testing=False, trains=False) as run:
            routine = Routine(run)
            routine.go(("prepare_data", "setup", "validate"))
        return routine.results

    def run_evaluation(self, test_mode: bool = False, *, test: bool = False) -> tuple[list[Any], list[Any]]:
        """Validate, or test, the model as it stands."""
        with self._joining_run() as run:
            results = Evaluation(run, "test" if test_mode or test else "validation").go().returned
        return results, results

    def _attach(self, model: Any, datamodule: Any, **loaders: Any) -> None:
        if not isinstance(model, lightning.pytorch.LightningModule):
            raise refusal(TypeError(f"{model!r:.60} is no LightningModule. Pass an instance of a subclass of that."))
        if isinstance(model, Adapted):
            raise MisconfigurationException(
                "compat.adapt is for Lightning 2's Trainer. Give this one the module itself."
            )
        self.automatic_optimization = self._optimizes_automatically and model.automatic_optimization
        if not self.automatic_optimization and len(self._plan.devices_of(self.local_rank)) > 1:
            raise MisconfigurationException("Under dp each replica would step the optimizers itself. Use ddp instead.")
        given = {split: loader for split, loader in loaders.items() if loader is not None}
        if given and datamodule is not None:
            raise MisconfigurationException("Give either loaders or a datamodule, not both.")
        for split, loader in given.items():
            vars(model)[f"{split}_dataloader"] = _GivenLoader(loader)
        if (
            datamodule is None
            and not given
            and isinstance(getattr(model, "datamodule", None), lightning.pytorch.LightningDataModule)
        ):
            datamodule = model.datamodule
        if datamodule is not None:
            vars(model).update(
                {name: getattr(datamodule, name) for name in _FROM_DATAMODULE if defines(datamodule, name)}
            )
            self.datamodule = datamodule
            datamodule.trainer = cast(Any, self)

        self._module, model.trainer = model, cast(Any, self)
        if not self.tuner.is_running:
            self._take_modules_callbacks(model)
        vars(model).pop("logger", None)  # from here on it is the Trainer's
        if self._release.strips_unpicklable_hparams and hasattr(model, "hparams"):
            clean_namespace(model.hparams)

    def _new_run(self, model: Any) -> Run:
        profiler = None if isinstance(self.profiler, PassThroughProfiler) else self.profiler
        plain.lend_old_base(model)
        run = Run(self, model, self._release, self._make_runtime(), self._board, profiler)
        if self.progress_bar_callback is not None and "on_validation_batch_end" not in self._release.callback_hooks:
            run.hooks.silent_listeners.append(self.progress_bar_callback)
        newcomers = Newcomers(self) if self.tuner.is_running else self._newcomers  # a trial has no callbacks
        mix_in(run, newcomers, is_plain_module=plain.is_plain(model))
        return run

    @contextmanager
    def _running(self, *, testing: bool, trains: bool = True) -> Iterator[Run]:
        """Tuning, and callbacks that test, start a run inside another."""
        outer, module = (self._active_run, self.testing), self._module
        try:
            run = self._new_run(module)
            if trains:
                inspection.require_parts(run, testing=testing)
            inspection.warn_of_old_hooks(run)
            self._active_run, self.testing, self.state = run, testing, TrainerState.RUNNING
            try:
                with torch.autograd.set_detect_anomaly(True) if self.detect_anomaly else nullcontext():
                    yield run
            except BaseException as error:
                run.hooks.on_exception(error)
                raise
        finally:
            self._active_run, self.testing = outer
            if self._active_run is None:
                plain.take_old_base_back(module)
        if self._active_run is None:
            self.state = TrainerState.INTERRUPTED if self.interrupted else TrainerState.FINISHED

    @contextmanager
    def _joining_run(self, model: Any = None) -> Iterator[Run]:
        outer = self._active_run
        self._active_run = outer or self._new_run(self._require_model() if model is None else model)
        try:
            yield self._active_run
        finally:
            if outer is None:
                plain.take_old_base_back(self._active_run.module)
            self._active_run = outer

    def _agree_to_stop(self, wants_to: bool) -> bool:
        """Early stopping needed every rank's vote. Anything else may well have asked on one rank alone."""
        if self.world_size == 1 or self._active_run is None:
            return bool(wants_to)
        stops_early = self.enable_early_stop or any(isinstance(each, EarlyStopping) for each in self.callbacks)
        return self._active_run.runtime.agree(wants_to, unanimous=stops_early)

    # What callbacks and scripts ask

    @property
    def model(self) -> Any:
        """The module, inside the wrapper that `dp` and `ddp` put around it."""
        if self.use_dp and self._module is not None:
            return LightningDataParallel(self._module, self.data_parallel_device_ids)
        return self._wrapper if getattr(self._wrapper, "module", None) is self._module else self._module

    @model.setter
    def model(self, module: Any) -> None:
        self._module = module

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

    @property
    def disable_validation(self) -> bool:
        return not self.enable_validation

    def init_optimizers(self, model: Any) -> optimizers.Configured:
        return optimizers.configure(model, self._release)

    def reset_train_dataloader(self, model: Any = None) -> None:
        with self._joining_run(model) as run:
            data.load_training(run)

    def reset_val_dataloader(self, model: Any = None) -> None:
        with self._joining_run(model) as run:
            data.load_evaluation(run, "val")

    def reset_test_dataloader(self, model: Any = None) -> None:
        with self._joining_run(model) as run:
            data.load_evaluation(run, "test")

    def transfer_batch_to_gpu(self, batch: Any, gpu_id: int | None = None) -> Any:
        return self._require_model().transfer_batch_to_device(batch, "cuda" if gpu_id is None else f"cuda:{gpu_id}")

    # Tuning

    @property
    def tuner(self) -> Tuner:
        return vars(self).setdefault("_tuner", Tuner(self))

    def tune(
        self, model: Any, train_dataloader: Any = None, val_dataloaders: Any = None, datamodule: Any = None
    ) -> None:
        self.tuner.tune(model, train_dataloader, val_dataloaders, datamodule)

    def lr_find(self, model: Any, *args: Any, **kwargs: Any) -> Any:
        return self.tuner.lr_find(model, *args, **kwargs)

    def scale_batch_size(self, model: Any, *args: Any, **kwargs: Any) -> Any:
        return self.tuner.scale_batch_size(model, *args, **kwargs)

    # The command line

    @classmethod
    def add_argparse_args(cls, parent_parser: ArgumentParser) -> ArgumentParser:
        warn(table.ARGPARSE, "add_argparse_args")
        return argparse_helpers.add_argparse_args(cls, parent_parser)

    @classmethod
    def from_argparse_args(cls: type[_Trainer], args: Namespace | ArgumentParser, **kwargs: Any) -> _Trainer:
        warn(table.ARGPARSE, "from_argparse_args")
        return argparse_helpers.from_argparse_args(cls, args, **kwargs)

    @classmethod
    def parse_argparser(cls, arg_parser: Namespace | ArgumentParser) -> Namespace:
        return argparse_helpers.parse_argparser(cls, arg_parser)

    @classmethod
    def get_deprecated_arg_names(cls) -> list[str]:
        return argparse_helpers.get_deprecated_arg_names(cls)

    @classmethod
    def default_attributes(cls) -> dict[str, Any]:
        return argparse_helpers.default_attributes(cls)

    @classmethod
    def get_init_arguments_and_types(cls) -> list[Any]:
        return argparse_helpers.get_init_arguments_and_types(cls)


for _name, _setting in arguments.RENAMED.items():
    setattr(Trainer, _name, also_named(_setting))
