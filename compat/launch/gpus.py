"""The hint for a script that asks for a GPU on a machine without one."""

from __future__ import annotations

import re

# torch has no class for these errors, and words them differently in each build and function.
_NO_GPU = re.compile(
    r"not compiled with CUDA|compiled without CUDA|not linked with support for cuda|without ATen_cuda library"
    r"|no NVIDIA driver|No CUDA GPUs|no CUDA-capable device|CUDA driver version is insufficient|invalid device ordinal"
    r"|deserialize object on a? ?CUDA device|torch\.cuda\.\w+ not available|Cannot initialize CUDA"
    r"|has no attribute '_cuda_|instantiate dummy base class|accelerator device when none is available"
    r"|with arguments from the 'CUDA' backend|no pinned memory allocator"
    r"|but device type: cuda was passed|requires CUDA support",
    re.IGNORECASE,
)


def hint_for(error: BaseException, accelerator: str | None) -> str | None:
    """What to do about `error`, if it is torch's complaint that there is no GPU."""
    if not isinstance(error, AssertionError | AttributeError | RuntimeError | TypeError | ValueError):
        return None
    if not any(isinstance(text, str) and _NO_GPU.search(text) for text in error.args):
        return None
    if accelerator == "cpu":
        return (
            "--accelerator cpu does not redirect this way of using a GPU. "
            "Guard the call with `if torch.cuda.is_available():`, or make it ask for the CPU."
        )
    return (
        "the script asks for a GPU that this machine lacks. To run on the CPU, add --accelerator cpu before the "
        "script's name."
    )
