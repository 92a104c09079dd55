"""The parts of torch that hyperparameters hold, and that can only compute: layers, optimizers and their kin.

A program may call what a file names, with arguments from the same file. So nothing here reads, writes or loads.
"""

from __future__ import annotations

import functools
import inspect
from typing import Any

import torch
from torch import nn
from torch.optim import lr_scheduler

_CLASSES = (
    ("torch.nn.modules.", nn, nn.Module),
    ("torch.optim.lr_scheduler", lr_scheduler, lr_scheduler.LRScheduler),
    ("torch.optim.", torch.optim, torch.optim.Optimizer),
    ("torch.distributions.", torch.distributions, torch.distributions.Distribution),
)
_FUNCTIONS = {"torch.nn.functional": nn.functional, "torch._C._nn": nn.functional, "torch.nn.init": nn.init}
_OPERATORS = ("torch._C._VariableFunctionsClass", "torch._C._VariableFunctions", "torch")
_SIMPLE_LAYERS = ("activation", "distance", "dropout", "flatten", "loss", "padding", "pooling", "upsampling")
_TENSOR_TABLES = ("_parameters", "_buffers")
_SETTINGS = (type(None), bool, int, float, str, torch.Tensor, nn.Parameter)


def named(name: str) -> Any:
    """The class or function of torch's that was pickled as `name`, or None if it is not known to be harmless."""
    module, _, last = name.rpartition(".")
    if last.startswith("_"):
        return None
    if module in _FUNCTIONS:
        found = vars(_FUNCTIONS[module]).get(last)
        is_its_own = callable(found) and getattr(found, "__module__", None) in (*_FUNCTIONS, "torch")
        return found if is_its_own and not isinstance(found, type) else None
    if module in _OPERATORS:
        is_arithmetic = last in vars(torch._C.TensorBase) and hasattr(torch._C._VariableFunctions, last)
        return vars(torch).get(last) if is_arithmetic else None
    for prefix, package, base in _CLASSES:
        if module.startswith(prefix):
            found = vars(package).get(last)
            return found if isinstance(found, type) and issubclass(found, base) else None
    return None


def is_simple_layer(name: str) -> bool:
    """Whether `name` is a loss, an activation or another layer that is little more than its settings."""
    module = name.rpartition(".")[0].removeprefix("torch.nn.modules.")
    return (module in _SIMPLE_LAYERS or name == "torch.nn.modules.linear.Identity") and named(name) is not None


def build_layer(name: str, state: dict[str, Any]) -> nn.Module:
    """Settings that torch has added since get their defaults. Hooks and layers inside it are refused."""
    kind = named(name)
    layer: nn.Module = object.__new__(kind)
    nn.Module.__init__(layer)
    attributes = vars(layer)
    for key, value in dict.items(state):
        if key in _TENSOR_TABLES:
            attributes[key].update({_free(kind, part): _setting(each) for part, each in dict.items(value)})
        elif key == "_non_persistent_buffers_set":
            attributes[key].update(map(_setting, value))
        elif not key.startswith("_"):
            attributes[_free(kind, key)] = _setting(value)
        elif value:
            raise ValueError(f"a {kind.__name__} with {key}")
    for parameter in inspect.signature(kind).parameters.values():
        if parameter.default is not parameter.empty and not hasattr(layer, parameter.name):
            is_stored = parameter.name not in ("size_average", "reduce", "device", "dtype", "init")
            attributes.update({parameter.name: parameter.default} if is_stored else {})
    return layer


def _free(kind: type, key: str) -> str:
    if not isinstance(key, str) or hasattr(kind, key):
        raise ValueError(f"a {kind.__name__} that overrides {key}")
    return key


def _setting(value: Any) -> Any:
    if not all(type(each) in _SETTINGS for each in (value if type(value) in (tuple, list) else [value])):
        raise TypeError(f"a layer with a {type(value).__name__} among its settings")
    return value


def build_partial(args: tuple[Any, ...], state: Any) -> functools.partial[Any]:
    """What Hydra's `_partial_` makes of an optimizer or a scheduler."""
    function, positional, keywords, attributes = state
    if attributes or named(f"{function.__module__}.{function.__name__}") is not function:
        raise TypeError(f"a partial of {function.__name__}")
    return functools.partial(function, *positional, **(keywords or {}))
