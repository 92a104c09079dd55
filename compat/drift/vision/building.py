"""Building one of today's models with the old initialisation, or with the old names for its parameters."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch import nn

from compat.drift.patching import Changes, Function
from compat.drift.rerouting import Overlay, reroute

_INITIALISERS = ("kaiming_normal_", "kaiming_uniform_", "xavier_uniform_", "normal_", "constant_", "zeros_", "ones_")


@contextmanager
def only_default_weights(kind: type) -> Iterator[None]:
    """Within this, the module that defines `kind` initialises nothing. Each layer still draws its own weights."""
    module: Any = sys.modules[kind.__module__]
    real = module.nn
    module.nn = Overlay(nn, init=Overlay(nn.init, **dict.fromkeys(_INITIALISERS, lambda *args, **kwargs: None)))
    try:
        yield
    finally:
        module.nn = real


def relist(owner: nn.Module, container: nn.Module, layers: dict[str, nn.Module]) -> None:
    """Give `container` these layers in place of its own, and mark its `owner` as having the first layout."""
    container._modules.clear()
    container._modules.update(layers)
    owner._version = 1


def keep_old_keys(changes: Changes, kind: type) -> None:
    """Today's model renames the keys of an old checkpoint as it loads. One that has the first layout must not."""

    def load(todays: Function, self: nn.Module, *args: Any, **kwargs: Any) -> None:
        (nn.Module._load_from_state_dict if self._version == 1 else todays)(self, *args, **kwargs)

    reroute(changes, kind, "_load_from_state_dict", load, only_adds=True)
