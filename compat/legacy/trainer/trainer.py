"""`Trainer`: its arguments, and the methods that scripts call."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any, TypeVar

from compat.diagnostics import codes, warn_deprecated
from compat.errors import user_error
from compat.legacy import argparse_helpers
from compat.legacy.loggers.base import DummyLogger
from compat.legacy.parallel import LightningDataParallel
from compat.legacy.profilers import profiler_for
from compat.legacy.renamed import also_named
from compat.legacy.signatures import as_released
from compat.legacy.trainer import arguments, inspection
from compat.legacy.trainer.calls import Calls
from compat.legacy.tuning.tuner import Tuner
from compat.loop.data import loading
from compat.loop.hooks.dispatch import Hooks, defines
from compat.loop.metrics.store import Board
from compat.loop.optimization import optimizers
from compat.releases import active_release, names

_Trainer = TypeVar("_Trainer", bound="Trainer")


class Trainer(Calls):
    """The Trainer of the release being imitated. docs/trainer.md lists its arguments."""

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
            variables = vars(argparse_helpers.parse_env_variables(Trainer))
            given = variables | given if release.arguments_override_environment else given | variables
        self._given_arguments = frozenset(given)
        self._has_weights_path = given.get("weights_save_path") is not None
        self._settle_arguments(given)

        self._optimizes_automatically = self.automatic_optimization is not False
        self._board = Board(release)
        self._module: Any = None
        self.datamodule: Any = None
        self.tested_ckpt_path: Any = None
        self._sort_out_callbacks()
        self._add_monitors()
        self.checkpoint_callback = self.checkpoint_callback or next(iter(self._newcomers.savers), None)
        Hooks(self, None, release).on_init_start()

        self._choose_hardware()
        self.profiler: Any = profiler_for(self.profiler)
        self.configure_accumulated_gradients(self.accumulate_grad_batches)
        self.configure_logger(self._all_loggers)
        if self.fast_dev_run and release.fast_dev_run_is_dry and self.logger is not None:
            self.configure_logger(DummyLogger())
        self._add_progress_bar()
        self._order_callbacks()
        Hooks(self, None, release).on_init_end()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_active_run": None, "_wrapper": None, "_wrapped_optimizers": {}}

    def __getattr__(self, name: str) -> Any:
        if hasattr(type(self), name):  # a property raised AttributeError: let that error be seen
            return object.__getattribute__(self, name)
        if "_release" in vars(self) and names.has_name(self._release, names.TRAINER_METHODS, name):
            raise user_error(
                AttributeError(
                    f"Trainer.{name} was a part of the old loop, and is not served. Use a hook or a callback."
                )
            )
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self)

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
            loading.load_training(run)

    def reset_val_dataloader(self, model: Any = None) -> None:
        with self._joining_run(model) as run:
            loading.load_evaluation(run, "val")

    def reset_test_dataloader(self, model: Any = None) -> None:
        with self._joining_run(model) as run:
            loading.load_evaluation(run, "test")

    def reset_predict_dataloader(self, model: Any = None) -> None:
        with self._joining_run(model) as run:
            loading.load_evaluation(run, "predict")

    def reset_train_val_dataloaders(self, model: Any = None) -> None:
        self.reset_train_dataloader(model)
        self.reset_val_dataloader(model)

    def transfer_batch_to_gpu(self, batch: Any, gpu_id: int | None = None) -> Any:
        return self._require_model().transfer_batch_to_device(batch, "cuda" if gpu_id is None else f"cuda:{gpu_id}")

    # Tuning

    @property
    def tuner(self) -> Tuner:
        return vars(self).setdefault("_tuner", Tuner(self))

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
    if _name != "accelerator":  # which later came to mean more
        setattr(Trainer, _name, also_named(_setting))
