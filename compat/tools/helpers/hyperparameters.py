"""Loading the program's own checkpoints without turning off torch's `weights_only`."""

import argparse
import collections
import contextlib
import copyreg
import functools
import importlib
import io
import pathlib
import pickle
import types
from typing import Any

import torch

# Classes that only hold data, by their modules.
_DATA_CLASSES = {
    "lightning.fabric.utilities.data": "AttributeDict",
    "easydict": "EasyDict",
    "addict": "Dict",
    "munch": "Munch",
    "yacs.config": "CfgNode",
    "omegaconf": "DictConfig",
}


class _ClassFinder(pickle.Pickler):
    """Notes the classes and the functions that loading an object would need."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO(), protocol=2)
        self.found: list[Any] = []

    def persistent_id(self, obj: Any) -> Any:
        kind = type(obj)
        if isinstance(obj, type):
            self.found.append(obj)
            if obj.__module__ == "builtins":
                self.found.append((obj, f"builtins.{'long' if obj is int else obj.__name__}"))
        elif isinstance(obj, (types.FunctionType, types.BuiltinFunctionType)):
            self.found += [obj] if obj.__module__ != "builtins" else []  # never `getattr` or `eval`
        elif kind.__module__.startswith("numpy"):
            self.found.append(kind)
        elif kind is collections.defaultdict:
            copyreg.pickle(kind, _from_factory_and_dict)
        elif isinstance(obj, dict) and kind.__module__ not in ("builtins", "collections") and kind(dict(obj)) == obj:
            copyreg.pickle(kind, _from_plain_dict)  # torch fills no dict of another class entry by entry
        return "tensor" if isinstance(obj, torch.Tensor) else None


def _from_plain_dict(mapping: Any) -> Any:
    return type(mapping), (dict(mapping),), getattr(mapping, "__dict__", None) or None


@functools.cache
def _usual_values() -> list[Any]:
    values: list[Any] = [argparse.Namespace(), pathlib.Path()]
    with contextlib.suppress(ImportError):
        numpy = importlib.import_module("numpy")
        values += [numpy.zeros(1), *(numpy.dtype(code).type(0) for code in "?Bilfd")]
    for module, name in _DATA_CLASSES.items():
        with contextlib.suppress(ImportError):
            values.append(getattr(importlib.import_module(module), name)({"key": [0]}))
    return values


def allow_in_checkpoints(hparams: Any = None) -> None:
    """Let torch load checkpoints that hold objects of the usual data classes, or of those in `hparams`.

    Without this it refuses even a Namespace or a Path. Any other class in a file is still refused.
    """
    for value in [*_usual_values(), *(hparams.values() if isinstance(hparams, dict) else [hparams])]:
        finder = _ClassFinder()
        with contextlib.suppress(Exception):  # Lightning leaves out of a checkpoint what cannot be pickled
            finder.dump(value)
            torch.serialization.add_safe_globals(finder.found)


def allow_schedulers_in_checkpoints() -> None:
    """Let torch load the state of a scheduler that holds another one, and with that the optimizer."""
    classes: list[type] = [torch.optim.lr_scheduler.LRScheduler, torch.optim.Optimizer]
    for each in classes:  # which grows
        classes += each.__subclasses__()
    torch.serialization.add_safe_globals([*classes, collections.defaultdict, dict])
    copyreg.pickle(collections.defaultdict, _from_factory_and_dict)


def _from_factory_and_dict(mapping: Any) -> Any:
    return collections.defaultdict, (mapping.default_factory, dict(mapping))
