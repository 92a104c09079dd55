"""`BaseFinetuning` and `BackboneFinetuning`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from lightning.pytorch import callbacks as modern
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.optim import Optimizer

from compat.errors import MisconfigurationException
from compat.legacy.callbacks.mixins import PreparesModule, methods_of
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer

_Modern = methods_of(modern.BaseFinetuning)


Modules = nn.Module | Iterable[nn.Module | Iterable[Any]]


def multiplicative(epoch: int) -> float:
    return 2.0


class BaseFinetuning(PreparesModule, _Modern):  # type: ignore[misc, valid-type]
    """Subclasses say what to freeze in `freeze_before_training`, and when to unfreeze it in `finetune_function`."""

    def __new__(cls, *_: Any, **__: Any) -> Any:
        callback = super().__new__(cls)
        _Modern.__init__(callback)  # 1.2 had no constructor for a subclass to call
        return callback

    def _prepare(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.freeze_before_training(pl_module)

    def on_load_checkpoint(self, *positional: Any, **named: Any) -> None:
        super().on_load_checkpoint(*positional, **named)
        if len(positional) == 3 and active_release().finetuning_resumes_after_start:
            _Modern.on_fit_start(self, *positional[:2])

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        optimizers = trainer.optimizers[:1] if trainer.optimizer_frequencies else trainer.optimizers
        for index, optimizer in enumerate(optimizers):
            groups_before = len(optimizer.param_groups)
            self.finetune_function(pl_module, trainer.current_epoch, optimizer, index)
            self._store(pl_module, index, groups_before, optimizer.param_groups)

    def finetune_function(self, pl_module: LightningModule, epoch: int, optimizer: Optimizer, opt_idx: int) -> None:
        raise NotImplementedError(f"{type(self).__name__} needs a finetune_function.")

    @staticmethod
    def flatten_modules(modules: Modules) -> list[nn.Module]:
        layers = modern.BaseFinetuning.flatten_modules(modules)
        skips_parents = active_release().finetuning_skips_parents
        return [layer for layer in layers if not (skips_parents and list(layer.children()))]

    @staticmethod
    def filter_params(modules: Modules, train_bn: bool = True, requires_grad: bool = True) -> Iterator[nn.Parameter]:
        for layer in BaseFinetuning.flatten_modules(modules):
            if train_bn or not isinstance(layer, _BatchNorm):
                yield from (each for each in layer.parameters(recurse=False) if each.requires_grad == requires_grad)

    @staticmethod
    def make_trainable(modules: Modules) -> None:
        for layer in BaseFinetuning.flatten_modules(modules):
            _set_trainable(layer, True)

    @staticmethod
    def freeze(modules: Modules, train_bn: bool = True) -> None:
        for layer in BaseFinetuning.flatten_modules(modules):
            _set_trainable(layer, train_bn and isinstance(layer, _BatchNorm))

    @staticmethod
    def unfreeze_and_add_param_group(
        modules: Modules,
        optimizer: Optimizer,
        lr: float | None = None,
        initial_denom_lr: float = 10.0,
        train_bn: bool = True,
    ) -> None:
        BaseFinetuning.make_trainable(modules)
        rate = optimizer.param_groups[0]["lr"] / initial_denom_lr if lr is None else float(lr)
        if unfrozen := _Modern.filter_on_optimizer(optimizer, BaseFinetuning.filter_params(modules, train_bn)):
            optimizer.add_param_group({"params": unfrozen, "lr": rate})


def _set_trainable(layer: nn.Module, is_trainable: bool) -> None:
    if isinstance(layer, _BatchNorm) and active_release().finetuning_freezes_statistics:
        layer.track_running_stats = is_trainable
    for parameter in layer.parameters(recurse=False):
        parameter.requires_grad = is_trainable


class BackboneFinetuning(BaseFinetuning):
    """Unfreezes `pl_module.backbone` in a given epoch, and raises its rate towards that of the rest."""

    __module__ = "pytorch_lightning.callbacks.finetuning"  # as checkpoints name it

    def __init__(
        self,
        unfreeze_backbone_at_epoch: int = 10,
        lambda_func: Callable[[int], float] = multiplicative,
        backbone_initial_ratio_lr: float = 0.1,
        backbone_initial_lr: float | None = None,
        should_align: bool = True,
        initial_denom_lr: float = 10.0,
        train_bn: bool = True,
        verbose: bool = False,
        rounding: int = 12,
        round: int | None = None,  # its name up to 1.4
    ) -> None:
        self.unfreeze_backbone_at_epoch = unfreeze_backbone_at_epoch
        self.lambda_func = lambda_func
        self.backbone_initial_ratio_lr = backbone_initial_ratio_lr
        self.backbone_initial_lr = backbone_initial_lr
        self.should_align = should_align
        self.initial_denom_lr = initial_denom_lr
        self.train_bn = train_bn
        self.verbose = verbose
        self.rounding = rounding if round is None else round
        self.previous_backbone_lr: float | None = None

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "previous_backbone_lr": self.previous_backbone_lr}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.previous_backbone_lr = state_dict.get("previous_backbone_lr")
        super().load_state_dict(state_dict)

    def freeze_before_training(self, pl_module: LightningModule) -> None:
        if not isinstance(getattr(pl_module, "backbone", None), nn.Module):
            raise MisconfigurationException(
                "BackboneFinetuning needs the layers to unfreeze in the module's `backbone`."
            )
        self.freeze(pl_module.backbone)

    def finetune_function(self, pl_module: LightningModule, epoch: int, optimizer: Optimizer, opt_idx: int = 0) -> None:
        if epoch > self.unfreeze_backbone_at_epoch and self.previous_backbone_lr is None:  # not in a file of 1.3
            self.previous_backbone_lr = optimizer.param_groups[-1]["lr"]
        schedule: Any = modern.BackboneFinetuning.finetune_function
        schedule(self, pl_module, epoch, optimizer)
