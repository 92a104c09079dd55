"""Constants that old scripts import, most of them to branch on."""

from __future__ import annotations

import operator
import re
import sys
from collections.abc import Callable
from enum import Enum
from typing import Any

import numpy as np
from lightning_utilities.core.imports import compare_version, module_available

FLOAT16_EPSILON = np.finfo(np.float16).eps
FLOAT32_EPSILON = np.finfo(np.float32).eps
FLOAT64_EPSILON = np.finfo(np.float64).eps

NATIVE_AMP_AVALAIBLE = True  # spelt as it was released

# What the Trainer cannot use counts as absent, whatever is installed.
APEX_AVAILABLE = False
HOROVOD_AVAILABLE = False
TPU_AVAILABLE = False
XLA_AVAILABLE = False
_UNUSABLE = {"APEX", "BAGUA", "COLOSSALAI", "DEEPSPEED", "FAIRSCALE", "HIVEMIND", "HOROVOD", "RPC"}
_UNUSABLE |= {"HABANA", "HPU", "IPU", "POPTORCH", "TPU", "XLA"}

_AVAILABLE = re.compile(r"_?([A-Z0-9_]+)_AVAILABLE")
_COMPARED = re.compile(r"_([A-Z]+)_(GREATER_EQUAL|LOWER_EQUAL|LESSER_EQUAL|LOWER_THAN)_([0-9_]+)")
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "GREATER_EQUAL": operator.ge,
    "LOWER_EQUAL": operator.le,
    "LESSER_EQUAL": operator.le,
    "LOWER_THAN": operator.lt,
}
_PART_OF_TORCH = ("NATIVE_AMP", "GROUP", "KINETO", "TORCH_QUANTIZE")
_MODULES = {"BOLTS": "pl_bolts", "HYDRA_EXPERIMENTAL": "hydra.experimental", "DALI": "nvidia.dali", "COMET": "comet_ml"}


class AMPType(Enum):
    NATIVE = "native"
    APEX = "apex"


def flag(name: str) -> bool:
    """The value of a flag such as `_OMEGACONF_AVAILABLE`, worked out from its name. Others raise LookupError."""
    if found := _AVAILABLE.fullmatch(name):
        subject = found[1]
        if subject.partition("_")[0] in _UNUSABLE:
            return False
        return subject in _PART_OF_TORCH or module_available(_MODULES.get(subject, subject.lower()))
    if found := _COMPARED.fullmatch(name):
        compare, numbers = _OPERATORS[found[2]], found[3].split("_")
        if found[1] == "PYTHON":
            return compare(sys.version_info[:3], tuple(map(int, numbers)))
        return found[1] not in _UNUSABLE and compare_version(found[1].lower(), compare, ".".join(numbers), True)
    if name == "_IS_WINDOWS":
        return sys.platform == "win32"
    if name == "_IS_INTERACTIVE":
        return hasattr(sys, "ps1")
    if name == "_TORCHTEXT_LEGACY":
        return module_available("torchtext.legacy")
    raise LookupError(name)
