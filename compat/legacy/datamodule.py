"""The old LightningDataModule, which remembers what has been prepared and set up."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import wraps
from types import FrameType
from typing import TYPE_CHECKING, Any

import lightning.pytorch
import torch

from compat.diagnostics import add_to_summary
from compat.legacy import argparse_helpers
from compat.legacy.module.hparams import save_hyperparameters
from compat.legacy.module.rebuilding import rebuild_datamodule
from compat.legacy.utilities.apply_func import move_data_to_device
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer import Trainer


_Hook = Callable[..., Any]


def _tracked(hook: _Hook, name: str | None = None) -> _Hook:
    name = name or hook.__name__

    @wraps(hook)
    def tracked(self: LightningDataModule, *args: Any, **kwargs: Any) -> Any:
        release = active_release()
        stage = None if name == "prepare_data" else args[0] if args else kwargs.get("stage")
        is_outermost = getattr(type(self), name) is tracked  # and no subclass's call of `super()`
        if release.datamodule_hooks_run_once == "always" and is_outermost and self._has_run(name, stage):
            add_to_summary(
                "quirk",
                f"A second call of the data module's `{name}` was skipped. Lightning 1.6 and later run it again.",
            )
            return None
        if is_outermost or release.datamodule_hooks_run_once == "by_trainer":
            vars(self).update(dict.fromkeys(_marks(name, stage), True))
        # One process on each machine downloads, even where every process of the script asks for it.
        is_left_to_first = name == "prepare_data" and release.datamodule_prepares_on_first_rank
        if is_left_to_first and os.environ.get("LOCAL_RANK", "0") not in ("", "0"):
            return None
        return hook(self, *args, **kwargs)

    vars(tracked)["_is_tracked"] = True
    return tracked


def _marks(hook: str, stage: str | None) -> list[str]:
    """The attributes that say that `hook` has run for `stage`."""
    if hook == "prepare_data":
        return ["_has_prepared_data"]
    stages = ("fit", "validate", "test") if stage is None else (getattr(stage, "value", stage),)
    return [f"_has_{hook}_{each}" for each in stages]


def _mark(name: str) -> Any:
    return property(lambda self: getattr(self, f"_{name}", False))


def _stored_as(name: str, default: Any = None) -> Any:
    """A property over the attribute `name`, so that a subclass may replace it with a read-only one."""
    return property(lambda self: getattr(self, name, default), lambda self, value: setattr(self, name, value))


class LightningDataModule(lightning.pytorch.LightningDataModule):
    """Holds a data set's loaders. Up to 1.5 the Trainer skips `prepare_data` and `setup` where they have run."""

    _holds_default_hooks = True

    # On the class, because a subclass may never call `super().__init__()`.
    trainer: Trainer | None = None  # type: ignore[assignment]
    prepare_data_per_node = True
    allow_zero_length_dataloader_with_multiple_devices = False

    has_prepared_data = _mark("has_prepared_data")
    has_setup_fit = _mark("has_setup_fit")
    has_setup_validate = _mark("has_setup_validate")
    has_setup_test = _mark("has_setup_test")
    has_setup_predict = _mark("has_setup_predict")
    has_teardown_fit = _mark("has_teardown_fit")
    has_teardown_validate = _mark("has_teardown_validate")
    has_teardown_test = _mark("has_teardown_test")
    has_teardown_predict = _mark("has_teardown_predict")

    train_transforms = _stored_as("_train_transforms")
    val_transforms = _stored_as("_val_transforms")
    test_transforms = _stored_as("_test_transforms")
    dims = _stored_as("_dims", ())

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # Now and not when the class is made, to reach hooks that were assigned to it since.
        for name in ("prepare_data", "setup", "teardown"):
            hook = getattr(cls, name)
            if hook is not None and not hasattr(hook, "_is_tracked"):
                setattr(cls, name, _tracked(hook, name))
        return super().__new__(cls)

    def __init__(
        self, train_transforms: Any = None, val_transforms: Any = None, test_transforms: Any = None, dims: Any = None
    ) -> None:
        super().__init__()
        self._train_transforms = train_transforms
        self._val_transforms = val_transforms
        self._test_transforms = test_transforms
        if dims is not None:
            self._dims = dims

    def __str__(self) -> str:
        return repr(self)  # Lightning 2's builds the loaders to describe them, which can draw random numbers

    @property
    def hparams(self) -> Any:
        return super().hparams

    @hparams.setter
    def hparams(self, value: Any) -> None:
        self._hparams = value

    def save_hyperparameters(
        self, *args: Any, ignore: Any = None, frame: FrameType | None = None, logger: bool = True
    ) -> None:
        self._logs_hparams = self._log_hyperparams = logger
        save_hyperparameters(self, *args, ignore=ignore, frame=frame or sys._getframe(1))

    def _has_run(self, hook: str, stage: str | None) -> bool:
        return all(getattr(self, mark, False) for mark in _marks(hook, stage))

    def _skips(self, hook: str, stage: str | None = None) -> bool:
        """Whether the release's Trainer left out its call of `hook`."""
        release = active_release()
        if hook == "teardown" and not release.datamodule_is_torn_down:
            return True
        return release.datamodule_hooks_run_once != "never" and self._has_run(hook, stage)

    def size(self, dim: int | None = None) -> Any:
        """The shape of one sample, as the subclass has put it in `dims`, or its length along `dim`."""
        return self.dims if dim is None else self.dims[dim]

    @_tracked
    def prepare_data(self, *args: Any, **kwargs: Any) -> None:
        """Download and write files here. It runs in one process, so it should keep nothing on `self`."""

    @_tracked
    def setup(self, stage: str | None = None) -> None:
        """Build the data sets for "fit", for "test" or, given None, for both. It runs in every process."""

    @_tracked
    def teardown(self, stage: str | None = None) -> None:
        """Free what `setup` has taken."""

    def train_dataloader(self, *args: Any, **kwargs: Any) -> Any:
        return None

    def val_dataloader(self, *args: Any, **kwargs: Any) -> Any:
        return None

    def test_dataloader(self, *args: Any, **kwargs: Any) -> Any:
        return None

    def predict_dataloader(self, *args: Any, **kwargs: Any) -> Any:
        return None

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int = 0) -> Any:
        return move_data_to_device(batch, device)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Add whatever a resumed run needs to `checkpoint`."""

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Take back what `on_save_checkpoint` added."""

    @classmethod
    def from_datasets(cls, *positional: Any, **named: Any) -> Any:
        names = active_release().from_datasets_parameters
        return super().from_datasets(**dict(zip(names, positional, strict=False)), **named)

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, hparams_file: Any = None, **kwargs: Any) -> Any:  # type: ignore[override]
        return rebuild_datamodule(cls, active_release(), checkpoint_path, hparams_file, kwargs)

    add_argparse_args: Any = classmethod(argparse_helpers.add_datamodule_args)
    parse_argparser: Any = classmethod(argparse_helpers.parse_argparser)
    from_argparse_args: Any = classmethod(argparse_helpers.from_argparse_args)  # type: ignore[arg-type]
    get_init_arguments_and_types: Any = classmethod(argparse_helpers.get_init_arguments_and_types)
