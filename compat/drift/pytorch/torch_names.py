"""`torch._six`, and the small things that torch has dropped."""

from __future__ import annotations

import builtins
import collections.abc
import io
import itertools
import math
import queue
import sys
from types import ModuleType
from typing import Any, NoReturn, TypeVar

from compat.drift.patching import Changes

T_co = TypeVar("T_co", covariant=True)
# In torch 2.16 these are gone from `torch.jit`, but still work where they are defined.
_TORCHSCRIPT = {
    "_script": ("script", "script_method"),
    "_trace": ("trace", "trace_module"),
    "_serialization": ("save", "load"),
}


def with_metaclass(meta: type, *bases: type) -> type:
    class Placeholder(type):
        def __new__(cls, name: str, _: tuple[type, ...], namespace: dict[str, Any]) -> Any:
            return meta(name, bases, namespace)

    return type.__new__(Placeholder, "Placeholder", (), {})


def _accept_data_source(self: Any, data_source: Any = None) -> None:
    """`Sampler.__init__` never used its argument, but subclasses pass it."""


def raise_from(error: BaseException, cause: BaseException | None) -> NoReturn:
    raise error from cause


def zero_gradients(tensors: Any) -> None:
    """Zero the gradient of a tensor, or of any nesting of tensors. Code for adversarial examples imports it."""
    if hasattr(tensors, "grad"):
        if tensors.grad is not None:
            tensors.grad.detach_().zero_()
    elif isinstance(tensors, collections.abc.Iterable):
        for each in tensors:
            zero_gradients(each)


def _add_moved_modules(torch: ModuleType, changes: Changes) -> None:
    """`torch.tensor` was a module as well as a function, and editors liked to import `Tensor` from it."""
    changes.add_module("torch.tensor", Tensor=torch.Tensor)
    changes.add_module("torch.autocast_mode", autocast=torch.autocast)
    changes.add_module("torch._overrides", **{name: getattr(torch.overrides, name) for name in torch.overrides.__all__})


def _add_imported_names(torch: ModuleType, changes: Changes) -> None:
    """The names that a module of torch only imported, and that custom collate functions import from it in turn."""
    for module in torch.utils.data._utils.collate, torch.utils.data._utils.pin_memory, torch.utils.data.dataloader:
        for name in "string_classes", "int_classes", "container_abcs":
            changes.add(module, name, getattr(sys.modules["torch._six"], name))
    changes.add(torch.functional, "inf", math.inf)
    for name in "rand_like", "randn_like":
        changes.add(torch.testing, name, getattr(torch, name))


def apply(torch: ModuleType, changes: Changes) -> None:
    changes.add_module(
        "torch._six",
        FileNotFoundError=FileNotFoundError,
        PY2=False,
        PY3=True,
        PY37=True,
        StringIO=io.StringIO,
        builtins=builtins,
        container_abcs=collections.abc,
        inf=math.inf,
        int_classes=int,
        nan=math.nan,
        queue=queue,
        raise_from=raise_from,
        string_classes=(str, bytes),
        with_metaclass=with_metaclass,
    )
    _add_moved_modules(torch, changes)
    _add_imported_names(torch, changes)
    changes.add(sys.modules["torch.autograd.gradcheck"], "zero_gradients", zero_gradients)
    changes.add(torch._C, "set_grad_enabled", torch._C._set_grad_enabled)
    changes.add(torch, "is_deterministic", torch.are_deterministic_algorithms_enabled)
    for name in "format_time", "format_memory":
        changes.add(torch.autograd.profiler, name, getattr(torch.autograd.profiler_util, f"_{name}"))
    changes.add(torch._utils, "_accumulate", itertools.accumulate)
    changes.add(torch.utils.data.dataloader._BaseDataLoaderIter, "next", lambda self: next(self))
    changes.add(torch.utils.data.Sampler, "__init__", _accept_data_source)
    data = torch.utils.data
    for module in data.dataset, data.dataloader, data.sampler, data.distributed:
        changes.add(module, "T_co", getattr(module, "_T_co", T_co))
    for home, names in _TORCHSCRIPT.items():
        for name in names:
            if function := getattr(sys.modules.get(f"torch.jit.{home}"), name, None):
                changes.add(torch.jit, name, function)
    changes.add(torch, "set_deterministic", torch.use_deterministic_algorithms)
    changes.add(torch.hub, "_download_url_to_file", torch.hub.download_url_to_file)
    changes.add(torch.nn.modules.linear, "_LinearWithBias", torch.nn.modules.linear.NonDynamicallyQuantizableLinear)
