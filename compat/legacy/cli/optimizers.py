"""Optimizers and schedulers from a config, which the parser leaves unbuilt because they need the module."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from importlib import import_module
from types import MethodType
from typing import Any

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.legacy.cli.class_paths import class_path
from compat.legacy.cli.parser import AUTOMATIC, Classes, LightningArgumentParser
from compat.legacy.cli.plateau import ReduceLROnPlateau
from compat.legacy.module import LightningModule
from compat.loop.hooks.dispatch import defines
from compat.releases import active_release

OptimizerCallable = Callable[[Iterable], Optimizer]  # type: ignore[type-arg]
LRSchedulerCallable = Callable[[Optimizer], LRScheduler]
_TORCH_LRSCHEDULER = LRScheduler
_class_path_from_class = class_path


def instantiate_class(args: Any, init: Any) -> Any:
    """Build the class that `init` names by `class_path`, from `args` and then its `init_args`."""
    module, _, name = init["class_path"].rpartition(".")
    positional = args if isinstance(args, tuple) else (args,)
    return getattr(import_module(module), name)(*positional, **init.get("init_args", {}))


def _global_add_class_path(class_type: type, init_args: Any = None) -> dict[str, Any]:
    arguments = init_args.as_dict() if hasattr(init_args, "as_dict") else init_args
    return {"class_path": class_path(class_type), "init_args": arguments or {}}


def _add_class_path_generator(class_type: type) -> Callable[[Any], dict[str, Any]]:
    def add_class_path(init_args: Any) -> dict[str, Any]:
        return _global_add_class_path(class_type, init_args)

    return add_class_path


def link(parser: LightningArgumentParser) -> None:
    """Link each optimizer and scheduler to its `link_to` argument, in the form that `instantiate_class` takes."""
    for key, (classes, target) in parser.optimizers_and_lr_schedulers.items():
        if target != AUTOMATIC:
            convert = None if isinstance(classes, tuple) else _add_class_path_generator(classes)
            parser.link_arguments(key, target, compute_fn=convert)


def as_configured(lightning_module: LightningModule, optimizer: Optimizer, lr_scheduler: Any = None) -> Any:
    """What the module's `configure_optimizers` returns."""
    if isinstance(lr_scheduler, ReduceLROnPlateau):
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": lr_scheduler, "monitor": lr_scheduler.monitor}}
    return optimizer if lr_scheduler is None else ([optimizer], [lr_scheduler])


def give_to_module(
    module: Any, parser: LightningArgumentParser, config: Any, configure: Callable[..., Any] = as_configured
) -> None:
    """Replace the module's `configure_optimizers`, if the config has an optimizer that is linked to nothing."""
    optimizers, schedulers = _unlinked(parser._optimizers, config), _unlinked(parser._lr_schedulers, config)
    if optimizers and max(len(optimizers), len(schedulers)) > 1:
        raise MisconfigurationException(
            f"LightningCLI can set up one optimizer and one scheduler, and it has {[*optimizers, *schedulers]}. "
            "Give each a `link_to`, and build them with `instantiate_class` in `configure_optimizers`."
        )
    optimizer_init, scheduler_init = (next(iter(each.values()), None) for each in (optimizers, schedulers))
    if not optimizer_init:
        if scheduler_init:
            warn_user(
                "The config has a scheduler but no optimizer, so LightningCLI ignores the scheduler. Add an "
                "`optimizer` to the config, or build the scheduler in `configure_optimizers`."
            )
        return
    if defines(module, "configure_optimizers"):
        warn_user(
            f"The config's optimizer takes the place of {type(module).__name__}.configure_optimizers, which is not "
            "called. To use that method, remove the optimizer from the config."
        )

    def build(owner: LightningModule) -> dict[str, Any]:
        optimizer = instantiate_class(owner.parameters(), optimizer_init)
        scheduler = instantiate_class(optimizer, scheduler_init) if scheduler_init else None
        return {"optimizer": optimizer, "lr_scheduler": scheduler}

    def configure_optimizers(self: LightningModule) -> Any:
        return as_configured(self, **build(self))

    method: Callable[..., Any] = configure_optimizers
    if active_release().cli_builds_optimizer_once:
        method = functools.update_wrapper(functools.partial(configure, **build(module)), configure_optimizers)
    module.configure_optimizers = MethodType(method, module)


def _unlinked(added: dict[str, tuple[Classes, str]], config: Any) -> dict[str, Any]:
    """The `class_path` and `init_args` of each, or None where the config chose no class."""
    return {
        key: config.get(key) if isinstance(classes, tuple) else _global_add_class_path(classes, config.get(key))
        for key, (classes, target) in added.items()
        if target == AUTOMATIC
    }
