"""The old LightningDataModule, which remembers what has been prepared and set up."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import wraps
from typing import Any

import lightning.pytorch

from compat.legacy import argparse_helpers
from compat.legacy.utilities.apply_func import move_data_to_device

__all__ = ["LightningDataModule"]

_Hook = Callable[..., Any]


def _tracked_prepare_data(hook: _Hook) -> _Hook:
    @wraps(hook)
    def prepare_data(self: LightningDataModule, *args: Any, **kwargs: Any) -> Any:
        self._has_prepared_data = True
        # One process on each machine downloads, even where every process of the script asks for it.
        return hook(self, *args, **kwargs) if os.environ.get("LOCAL_RANK", "0") in ("", "0") else None

    vars(prepare_data)["_is_tracked"] = True
    return prepare_data


def _tracked_setup(hook: _Hook) -> _Hook:
    @wraps(hook)
    def setup(self: LightningDataModule, *args: Any, **kwargs: Any) -> Any:
        stage = args[0] if args else kwargs.get("stage")
        self._has_setup_fit |= stage is None or stage == "fit"
        self._has_setup_test |= stage is None or stage == "test"
        return hook(self, *args, **kwargs)

    vars(setup)["_is_tracked"] = True
    return setup


def _stored_as(name: str, default: Any = None) -> Any:
    """A property over the attribute `name`, so that a subclass may replace it with a read-only one."""
    return property(lambda self: getattr(self, name, default), lambda self, value: setattr(self, name, value))


class LightningDataModule(lightning.pytorch.LightningDataModule):
    """Holds a data set's loaders. The Trainer skips `prepare_data` and `setup` where the script has called them."""

    _holds_default_hooks = True

    # On the class, because a subclass may never call `super().__init__()`.
    trainer: Any = None
    _has_prepared_data = False
    _has_setup_fit = False
    _has_setup_test = False

    train_transforms = _stored_as("_train_transforms")
    val_transforms = _stored_as("_val_transforms")
    test_transforms = _stored_as("_test_transforms")
    dims = _stored_as("_dims", ())

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # Now and not when the class is made, to reach hooks that were assigned to it since.
        for name, tracked in (("prepare_data", _tracked_prepare_data), ("setup", _tracked_setup)):
            hook = getattr(cls, name)
            if hook is not None and not hasattr(hook, "_is_tracked"):
                setattr(cls, name, tracked(hook))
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

    @property
    def has_prepared_data(self) -> bool:
        return self._has_prepared_data

    @property
    def has_setup_fit(self) -> bool:
        return self._has_setup_fit

    @property
    def has_setup_test(self) -> bool:
        return self._has_setup_test

    def size(self, dim: int | None = None) -> Any:
        """The shape of one sample, as the subclass has put it in `dims`, or its length along `dim`."""
        return self.dims if dim is None else self.dims[dim]

    @_tracked_prepare_data
    def prepare_data(self, *args: Any, **kwargs: Any) -> None:
        """Download and write files here. It runs in one process, so it should keep nothing on `self`."""

    @_tracked_setup
    def setup(self, stage: str | None = None) -> None:
        """Build the data sets for "fit", for "test" or, given None, for both. It runs in every process."""

    def train_dataloader(self, *args: Any, **kwargs: Any) -> Any:
        return None

    def val_dataloader(self, *args: Any, **kwargs: Any) -> Any:
        return None

    def test_dataloader(self, *args: Any, **kwargs: Any) -> Any:
        return None

    def transfer_batch_to_device(self, batch: Any, device: Any, dataloader_idx: int = 0) -> Any:
        return move_data_to_device(batch, device)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Add whatever a resumed run needs to `checkpoint`."""

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Take back what `on_save_checkpoint` added."""

    @classmethod
    def add_argparse_args(cls, parent_parser: ArgumentParser) -> ArgumentParser:
        """A new parser, with a flag for each annotated argument of the constructor that has none yet."""
        return argparse_helpers.add_datamodule_args(cls, parent_parser)

    @classmethod
    def parse_argparser(cls, arg_parser: ArgumentParser | Namespace) -> Namespace:
        return argparse_helpers.parse_argparser(cls, arg_parser)

    @classmethod
    def from_argparse_args(cls, args: ArgumentParser | Namespace, **kwargs: Any) -> Any:
        return argparse_helpers.from_argparse_args(cls, args, **kwargs)

    @classmethod
    def get_init_arguments_and_types(cls) -> list[argparse_helpers.Argument]:
        return argparse_helpers.get_init_arguments_and_types(cls)
