"""Keeping a module's epoch end ahead of the callbacks."""

import typing

import lightning.pytorch as pl


class _EpochEndsFirst(pl.Callback):
    """The Trainer's first callback. It runs the module's methods that `call_before_callbacks` gave it."""

    def __init__(self) -> None:
        self.methods: dict[str, tuple[pl.LightningModule, typing.Callable[[], object]]] = {}

    def _call(self, hook: str, module: pl.LightningModule) -> None:
        if hook in self.methods and self.methods[hook][0] is module:
            self.methods[hook][1]()

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._call("on_train_epoch_end", pl_module)

    def on_validation_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._call("on_validation_epoch_end", pl_module)

    def on_test_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._call("on_test_epoch_end", pl_module)


def call_before_callbacks(module: pl.LightningModule, hook: str, method: typing.Callable[[], object]) -> None:
    """Have `method` called ahead of the callbacks' `hook`, so that they see what it logs and sets.

    That is when Lightning 1 called `*_epoch_end`. Lightning 2 calls a module's `on_*_epoch_end` after the callbacks'.
    """
    callbacks = module.trainer.callbacks  # type: ignore[attr-defined]
    first = next((each for each in callbacks if isinstance(each, _EpochEndsFirst)), _EpochEndsFirst())
    callbacks[:] = [first, *(each for each in callbacks if each is not first)]
    first.methods[hook] = module, method
