"""Constants that old scripts import, most of them to branch on."""

from __future__ import annotations

from enum import Enum

import numpy as np

FLOAT16_EPSILON = np.finfo(np.float16).eps
FLOAT32_EPSILON = np.finfo(np.float32).eps
FLOAT64_EPSILON = np.finfo(np.float64).eps

NATIVE_AMP_AVALAIBLE = True  # spelt as it was released

# These say what the Trainer can use, which is none of them, whatever is installed.
APEX_AVAILABLE = False
HOROVOD_AVAILABLE = False
TPU_AVAILABLE = False
XLA_AVAILABLE = False


class AMPType(Enum):
    NATIVE = "native"
    APEX = "apex"
