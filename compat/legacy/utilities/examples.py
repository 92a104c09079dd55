"""Preparing a module's example input, for its summary, its graph and its export."""

from __future__ import annotations

from typing import Any

from compat.loop.hooks.dispatch import defines, drop_extra_args
from compat.releases import active_release


def placed_example(module: Any, example: Any) -> Any:
    """`example` on the module's device, by way of the hooks that a batch passes."""
    if not active_release().examples_pass_batch_hooks:
        return module.transfer_batch_to_device(example, module.device)
    datamodule = getattr(getattr(module, "_trainer", None), "datamodule", None)
    for name, rest in (
        ("on_before_batch_transfer", (0,)),
        ("transfer_batch_to_device", (module.device, 0)),
        ("on_after_batch_transfer", (0,)),
    ):
        owner = datamodule if datamodule is not None and defines(datamodule, name) else module
        if name == "transfer_batch_to_device" or defines(owner, name):
            example = drop_extra_args(getattr(owner, name), 1 + len(rest))(example, *rest)
    return example
