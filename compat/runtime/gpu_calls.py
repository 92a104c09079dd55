"""Under `--accelerator cpu`, the common ways of asking torch for a GPU give the CPU.

Only the functions that take a device are wrapped. A torch function mode would catch more, but slow every operator.
"""

from __future__ import annotations

import functools
import sys
from typing import Any

import torch
from torch import Tensor, nn

from compat.drift.callers import is_projects_file
from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap
from compat.launch.install import current_settings

_FACTORIES = (
    "tensor as_tensor asarray scalar_tensor sparse_coo_tensor zeros ones empty empty_strided full eye arange range "
    "linspace logspace rand randn randint randperm normal zeros_like ones_like empty_like full_like rand_like "
    "randn_like randint_like tril_indices triu_indices bartlett_window blackman_window hamming_window hann_window"
)
_TENSOR_FACTORIES = "new new_tensor new_zeros new_ones new_empty new_full"
_TENSOR_TYPES = "Float Double Half BFloat16 Long Int Short Char Byte Bool"
_CPU = torch.device("cpu")


def keep_on_cpu(changes: Changes) -> None:
    for owner, names in (torch, _FACTORIES), (Tensor, _TENSOR_FACTORIES):
        for name in names.split():
            if hasattr(owner, name):
                wrap(changes, owner, name, _create)
    wrap(changes, Tensor, "to", _move)
    wrap(changes, nn.Module, "to", _move_module)
    wrap(changes, nn.Module, "cuda", lambda _, module, *__, **___: nn.Module.to(module, _CPU))
    wrap(changes, Tensor, "cuda", _tensor_cuda)
    for holder, name in (Tensor, "pin_memory"), (torch.UntypedStorage, "cuda"), (torch.TypedStorage, "cuda"):
        wrap(changes, holder, name, lambda _, value, *__, **___: value)

    for kind in _TENSOR_TYPES.split():
        changes.replace(torch.cuda, f"{kind}Tensor", getattr(torch, f"{kind}Tensor"))
    wrap(changes, Tensor, "type", _retype)
    wrap(changes, torch, "set_default_tensor_type", _retype)
    wrap(changes, torch, "set_default_device", lambda original, device: original(_placed(device)))
    wrap(changes, torch.serialization, "default_restore_location", _restore)

    for name in "set_device", "synchronize":
        wrap(changes, torch.cuda, name, _nothing)
    # Reading the counters of memory already gives 0 where no GPU is in use; only resetting them fails.
    for owner in torch.cuda, torch.cuda.memory:
        for name in "reset_peak_memory_stats", "reset_accumulated_memory_stats":
            wrap(changes, owner, name, _nothing)
    for name in "__init__", "__enter__", "__exit__":
        changes.replace(torch.cuda.device, name, _nothing)
    wrap(changes, torch.cuda, "current_device", lambda _: 0)
    _tell_project(changes, "device_count", _count)
    _tell_project(changes, "get_device_name", lambda *_, **__: "CPU")

    wrap(changes, torch.autocast, "__init__", _leave_autocast)
    for name in "custom_fwd", "custom_bwd":
        wrap(changes, torch.amp, name, _follow_autocast)


def _tell_project(changes: Changes, name: str, answer: Function) -> None:
    """Libraries get the truth, because they would go on to use the GPU that they heard of."""
    original = getattr(torch.cuda, name)

    @functools.wraps(original)
    def asked(*positional: Any, **named: Any) -> Any:
        if is_projects_file(sys._getframe(1).f_code.co_filename):
            return answer(original, *positional, **named)
        return original(*positional, **named)

    changes.replace(torch.cuda, name, asked)


def _count(original: Function) -> int:
    """The GPU count to report. It is at least 1, since scripts divide by it and pass it to the Trainer."""
    settings = current_settings()
    return int((settings and settings.devices) or original() or 1)


def _leave_autocast(
    original: Function, block: Any, device_type: str, dtype: Any = None, enabled: bool = True, cache_enabled: Any = None
) -> None:
    """A block that asks for float32 has to leave the Trainer's autocast, which is now the CPU's."""
    original(block, "cpu" if device_type == "cuda" and not enabled else device_type, dtype, enabled, cache_enabled)


def _follow_autocast(original: Function, *positional: Any, device_type: str, **named: Any) -> Any:
    return original(*positional, device_type="cpu" if device_type == "cuda" else device_type, **named)


def _placed(device: Any) -> Any:
    """The CPU if `device` names a GPU, as a bare number does."""
    if isinstance(device, torch.device):
        is_gpu = device.type == "cuda"
    else:
        is_gpu = type(device) is int or (isinstance(device, str) and device.partition(":")[0] == "cuda")
    return _CPU if is_gpu else device


def _create(original: Function, *positional: Any, **named: Any) -> Any:
    if "device" in named:
        named["device"] = _placed(named["device"])
    named.pop("pin_memory", None)
    return original(*positional, **named)


def _move(original: Function, value: Any, *positional: Any, **named: Any) -> Any:
    return _create(original, value, *map(_placed, positional[:1]), *positional[1:], **named)


def _move_module(original: Function, module: nn.Module, *positional: Any, **named: Any) -> Any:
    for layer in module.modules():  # a LightningModule has by now noted the GPU as its `device`
        if isinstance(noted := vars(layer).get("_device"), torch.device):
            vars(layer)["_device"] = _placed(noted)
    return _move(original, module, *positional, **named)


def _tensor_cuda(
    _: Function, tensor: Tensor, device: Any = None, non_blocking: bool = False, **layout: torch.memory_format
) -> Tensor:
    return tensor.cpu(**layout)


def _retype(original: Function, *positional: Any, **named: Any) -> Any:
    def on_cpu(value: Any) -> Any:
        return value.replace("torch.cuda.", "torch.") if isinstance(value, str) else value

    return original(*map(on_cpu, positional), **{name: on_cpu(value) for name, value in named.items()})


def _restore(original: Function, storage: Any, location: Any) -> Any:
    return original(storage, "cpu" if _placed(location) is _CPU else location)


def _nothing(*_: Any, **__: Any) -> None:
    return None
