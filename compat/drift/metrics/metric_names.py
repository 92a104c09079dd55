"""The names and modules that torchmetrics has dropped, and its metrics without a `task`.

A call that names a `task` goes to today's metric. The old ones are loaded only when a script asks for one.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, wraps
from importlib import import_module
from importlib.util import find_spec
from inspect import signature
from types import ModuleType
from typing import Any

from lightning_utilities.core.apply_func import apply_to_collection
from lightning_utilities.core.imports import compare_version, module_available, package_available

from compat.drift.metrics import former_names
from compat.drift.patching import Changes
from compat.registry import lookup
from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour

_TASKS = ("binary", "multiclass", "multilabel")
_ROOT, _FUNCTIONS = "torchmetrics", "torchmetrics.functional"
_UTILITIES: dict[str, dict[str, Any]] = {
    "utilities": {"apply_to_collection": apply_to_collection},
    "utilities.data": {"apply_to_collection": apply_to_collection},
    "utilities.imports": {
        "_compare_version": compare_version,
        "_module_available": module_available,
        "_package_available": package_available,
    },
}
_todays: dict[str, Any] = {}  # what the served names stood for


def restore(torchmetrics: ModuleType, changes: Changes, old_metrics: TorchmetricsBehaviour) -> None:
    if old_metrics.has_old_signatures:
        _undeprecate_roots(changes)
    for path, helpers in _UTILITIES.items():
        for name, value in helpers.items():
            changes.add(sys.modules[f"{_ROOT}.{path}"], name, value)
    served = _names_by_module(old_metrics)
    modules = {path: _module(path, changes) for path in served}
    for old, new in former_names.MOVED.items():
        changes.alias_module(f"{_ROOT}.{old}", import_module(f"{_ROOT}.{new}"))
    for path, names in served.items():
        _serve(modules[path], names, old_metrics, changes)


def _undeprecate_roots(changes: Changes) -> None:
    """At the root, many metrics are now subclasses that warn, have other defaults, and log under other names."""
    for root in (sys.modules[_ROOT], sys.modules[_FUNCTIONS]):
        for name, value in list(vars(root).items()):
            domain, _, last = str(getattr(value, "__module__", "")).rpartition(".")
            if last == "_deprecated" and hasattr(sys.modules[domain], name):
                changes.replace(root, name, getattr(sys.modules[domain], name))


def _names_by_module(old_metrics: TorchmetricsBehaviour) -> dict[str, set[str]]:
    served = defaultdict(set)
    for path, names in former_names.by_module(old_metrics):
        for name in names.split():
            root = _ROOT if name[0].isupper() else _FUNCTIONS
            for each in (root, f"{root}.{path.partition('.')[0]}", f"{root}.{path}"):
                served[each].add(name)
    for path, names in former_names.IN_ONE_MODULE.items():
        served[f"{_ROOT}.{path}".rstrip(".")].update(names.split())
    return served


def _module(path: str, changes: Changes) -> ModuleType:
    if path not in sys.modules and find_spec(path) is None:
        changes.add_module(path)
    return import_module(path)


def _serve(module: ModuleType, names: Iterable[str], old_metrics: TorchmetricsBehaviour, changes: Changes) -> None:
    attributes = vars(module)
    todays = {name: attributes.pop(name, None) for name in names}
    changes.on_undo(lambda: attributes.update({name: each for name, each in todays.items() if each is not None}))
    _todays.update({name: each for name, each in todays.items() if callable(each)})
    further = attributes.get("__getattr__")

    def attribute(name: str) -> Any:
        if name in todays:
            return _made(name, old_metrics)
        if further is None:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return further(name)

    changes.replace(module, "__getattr__", attribute)
    if "__all__" in attributes:
        changes.replace(module, "__all__", sorted({*module.__all__, *todays}))


@cache
def _made(name: str, old_metrics: TorchmetricsBehaviour) -> Any:
    """Each is made once, so that it is the same in every module, and can be pickled."""
    if name in former_names.RENAMED:
        made = _renamed(name)
    elif name in former_names.BOX_METRICS:
        made = _for_boxes(name)
    else:
        made = _either(lookup("old_metric")(name, old_metrics), name, old_metrics)
    if isinstance(made, type):
        made.__module__ = _ROOT
    return made


def _renamed(name: str) -> Any:
    """A class keeps its old name, because a collection logs by it."""
    path, _, new = former_names.RENAMED[name].rpartition(".")
    todays = getattr(import_module(f"{_ROOT}.{path}"), new)
    if isinstance(todays, type):
        return type(todays)(name, (todays,), {})
    return lambda *args, **kwargs: getattr(sys.modules[f"{_ROOT}.{path}"], new)(*args, **kwargs)


def _for_boxes(name: str) -> Any:
    """torchmetrics still holds its own matching of boxes, beside that of pycocotools."""
    module = import_module("torchmetrics.detection._mean_ap")

    def compute(self: Any) -> Any:
        scores = module.MeanAveragePrecision.compute(self)
        del scores["classes"]
        return scores

    return type(module.MeanAveragePrecision)(name, (module.MeanAveragePrecision,), {"compute": compute})


def _either(old: Any, name: str, old_metrics: TorchmetricsBehaviour) -> Any:
    """The old metric, which hands a call with a `task` to today's. torchmetrics 0.8 and 0.9 overlooked that word."""
    if (todays := _todays.get(name)) is None:
        return old
    if not isinstance(old, type):

        @wraps(todays)
        def function(*args: Any, **kwargs: Any) -> Any:
            return (todays if _names_a_task(args, kwargs) else old)(*args, **kwargs)

        return function if "task" in signature(todays).parameters else old

    def make(cls: type, *args: Any, **kwargs: Any) -> Any:
        is_todays = _names_a_task(args, kwargs) and not old_metrics.ignores_task
        return todays(*args, **kwargs) if is_todays else object.__new__(cls)

    old.__new__ = staticmethod(make)  # type: ignore[method-assign, assignment]
    return old


def _names_a_task(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return kwargs.get("task") is not None or any(isinstance(each, str) and each in _TASKS for each in args)
