"""A plain Lightning 2 module under the old Trainer: for the length of a run, the old base class lies under its own."""

from __future__ import annotations

import copyreg
from functools import cache
from typing import Any

from compat.legacy.module.module import LightningModule


@cache
def _with_old_base(cls: type) -> type:
    def reduce(module: Any, protocol: int) -> Any:
        return copyreg._reconstructor, (cls, object, None), module.__getstate__()  # type: ignore[attr-defined]

    names = {"__module__": cls.__module__, "__qualname__": cls.__qualname__}
    bases = (LightningModule,) if issubclass(LightningModule, cls) else (cls, LightningModule)
    return type(cls.__name__, bases, names | {"_plain_class": cls, "__reduce_ex__": reduce})


def is_plain(module: Any) -> bool:
    return not isinstance(module, LightningModule) or hasattr(type(module), "_plain_class")


def lend_old_base(module: Any) -> None:
    if not isinstance(module, LightningModule):
        module.__class__ = _with_old_base(module.__class__)


def take_old_base_back(module: Any) -> None:
    module.__class__ = getattr(type(module), "_plain_class", type(module))
