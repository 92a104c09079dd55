"""`ModelPruning`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lightning.pytorch import callbacks as modern
from lightning.pytorch.utilities import exceptions
from torch import Tensor, nn

from compat.errors import MisconfigurationException
from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.mixins import PreparesModule, methods_of

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer

_Modern = methods_of(modern.ModelPruning, Callback)


class ModelPruning(PreparesModule, _Modern):  # type: ignore[misc, valid-type]
    """Prunes the module after each epoch, with the functions of `torch.nn.utils.prune`."""

    def __init__(self, pruning_fn: Any, *args: Any, **kwargs: Any) -> None:
        try:
            super().__init__(pruning_fn, *args, **kwargs)
        except exceptions.MisconfigurationException as error:
            raise MisconfigurationException(str(error)) from None

    def _prepare(self, trainer: Trainer, pl_module: LightningModule) -> None:
        _Modern.setup(self, trainer, pl_module, "fit")

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule, *_: Any) -> None:
        super().on_train_epoch_end(trainer, pl_module)

    @staticmethod
    def _copy_param(new: nn.Module, old: nn.Module, name: str) -> None:
        """Do as the releases did: reset the masked weight, which the next forward pass computes anew."""
        target, source = getattr(new, name), getattr(old, name)
        if isinstance(target, Tensor) and isinstance(source, Tensor):
            target.data = source.data.to(target.device)
