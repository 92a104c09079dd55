"""Freezing layers for fine-tuning, as before Lightning 1.8."""

from typing import Any

import lightning.pytorch as pl


def freeze_parameters(modules: Any, train_bn: bool = True) -> None:
    """`BaseFinetuning.freeze`, but frozen batch norm layers go on tracking their running statistics."""
    layers: list[Any] = pl.callbacks.BaseFinetuning.flatten_modules(modules)
    tracking = [layer for layer in layers if getattr(layer, "track_running_stats", False)]
    pl.callbacks.BaseFinetuning.freeze(modules, train_bn)
    for layer in tracking:
        layer.track_running_stats = True
