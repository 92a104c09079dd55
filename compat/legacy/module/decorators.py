"""Decorators for a module's methods."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from compat.diagnostics import codes, warn_deprecated
from compat.releases import active_release


def data_loader(fn: Callable[[Any], Any]) -> Any:
    """Up to 0.6 the loader is built once, and a validation or test loader comes in a list."""
    warn_deprecated(codes.DATA_LOADER, "@data_loader")
    style = active_release().data_loader_decorator
    if style == "plain":
        return fn
    cache = f"_lazy_{fn.__name__}"

    @functools.wraps(fn)
    def once(self: Any) -> Any:
        if cache not in vars(self):
            try:
                loader = fn(self)
            except AttributeError as error:  # out of a property, nn.Module would report the method itself as missing
                raise RuntimeError(f"{fn.__name__} failed: {error}") from error
            is_listed = style == "cached" and fn.__name__ in ("val_dataloader", "test_dataloader")
            vars(self)[cache] = [loader] if is_listed and not isinstance(loader, list | None) else loader
        return vars(self)[cache]

    return property(once) if style == "property" else once


def auto_move_data(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Move a method's arguments to its module's device."""

    @functools.wraps(fn)
    def on_device(self: Any, *args: Any, **kwargs: Any) -> Any:
        if hasattr(self, "transfer_batch_to_device"):
            args, kwargs = self.transfer_batch_to_device((args, kwargs), self.device)
        return fn(self, *args, **kwargs)

    return on_device
