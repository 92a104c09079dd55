"""`ModuleDict` sorted the keys of a plain dict. That is the order of its parameters, and of a loop over it."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes, Function
from compat.drift.training.calls import meant_by_project
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


def _update(todays: Function, self: Any, modules: Any) -> None:
    if isinstance(modules, Mapping) and not isinstance(modules, OrderedDict) and meant_by_project():
        modules = {key: modules[key] for key in sorted(modules)}
    todays(self, modules)


def apply(torch: ModuleType, changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.module_dict_sorts:
        wrap(changes, torch.nn.ModuleDict, "update", _update)
