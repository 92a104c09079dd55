"""The lists of classes that 1.5 and 1.6 look short names up in. Later releases only keep them."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

import torch
from lightning_utilities.core.inheritance import get_all_subclasses

from compat.errors import user_error
from compat.legacy.callbacks.base import Callback
from compat.legacy.cli.class_paths import served_classes
from compat.legacy.cli.plateau import ReduceLROnPlateau
from compat.legacy.datamodule import LightningDataModule
from compat.legacy.loggers.base import LightningLoggerBase
from compat.legacy.module import LightningModule
from compat.releases import active_release

_LIBRARIES = ("compat", "lightning", "pytorch_lightning", "torch")


class _Registry(dict[str, type]):
    """Call it with a class, or use it as a decorator, to register that class."""

    def __init__(self) -> None:
        super().__init__()
        # These yield to a project's class of the same name, since today's torch has names that the old one lacked.
        self._built_in: set[str] = set()

    def __call__(self, cls: type, key: str | None = None, override: bool = False, **_: Any) -> type:
        if not isinstance(key, str | None):
            raise user_error(TypeError(f"A registry's `key` must be a string, not {key!r}."))
        name = key or cls.__name__
        if override or name not in self or name in self._built_in:
            self[name] = cls
            self._built_in.discard(name)
        return cls

    def register_classes(self, module: ModuleType, base_cls: type, override: bool = False, **_: Any) -> None:
        for kind in self.get_members(module, base_cls):
            self(kind, override=override)

    @staticmethod
    def get_members(module: ModuleType, base_cls: type) -> Iterator[type]:
        classes = dict(inspect.getmembers(module, inspect.isclass)).values()
        return (kind for kind in classes if kind is not base_cls and issubclass(kind, base_cls))

    @property
    def names(self) -> list[str]:
        return [*self]

    @property
    def classes(self) -> tuple[type, ...]:
        return (*self.values(),)

    def __str__(self) -> str:
        return f"Registered objects: {self.names}"

    def _add_built_in(self, named: Iterable[tuple[str, type]]) -> None:
        added = {name: kind for name, kind in named if name not in self or name in self._built_in}
        self.update(added)
        self._built_in |= added.keys()


CALLBACK_REGISTRY = _Registry()
DATAMODULE_REGISTRY = _Registry()
LOGGER_REGISTRY = _Registry()
LR_SCHEDULER_REGISTRY = _Registry()
MODEL_REGISTRY = _Registry()
OPTIMIZER_REGISTRY = _Registry()

_BASES: tuple[tuple[_Registry, type], ...] = (
    (CALLBACK_REGISTRY, Callback),
    (LOGGER_REGISTRY, LightningLoggerBase),
    (OPTIMIZER_REGISTRY, torch.optim.Optimizer),
    (LR_SCHEDULER_REGISTRY, torch.optim.lr_scheduler.LRScheduler),
    (MODEL_REGISTRY, LightningModule),
    (DATAMODULE_REGISTRY, LightningDataModule),
)


def _populate_registries(subclasses: bool) -> None:
    """Add Lightning's and torch's classes and, with `subclasses`, every other one that has been imported."""
    offered = {each.name: kind for each, kind in served_classes(active_release())}
    for module in (torch.optim, torch.optim.lr_scheduler):
        offered |= {name: kind for name, kind in inspect.getmembers(module, inspect.isclass) if name[0] != "_"}
    offered["ReduceLROnPlateau"] = ReduceLROnPlateau
    for registry, base in _BASES:
        registry._add_built_in((name, kind) for name, kind in offered.items() if base in kind.__mro__[1:])
        for kind in get_all_subclasses(base) if subclasses else ():
            if kind.__module__.partition(".")[0] not in _LIBRARIES:
                registry(kind)
