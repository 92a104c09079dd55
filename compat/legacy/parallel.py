"""The wrappers that made a module's steps its `forward`, for scripts that import them."""

from __future__ import annotations

from typing import Any

from compat.errors import MisconfigurationException


class _Unserved:
    def __init__(self, *_: Any, **__: Any) -> None:
        raise MisconfigurationException(f"{type(self).__name__} is not supported: training runs on one device.")


class LightningDataParallel(_Unserved):
    pass


class LightningDistributedDataParallel(_Unserved):
    pass
