"""`PyTorchProfiler`: Lightning 2's, behind the old profilers' interface."""

from __future__ import annotations

import os
from typing import Any

from lightning.pytorch import profilers as modern

from compat.legacy.profilers import BaseProfiler


class PyTorchProfiler(modern.PyTorchProfiler, BaseProfiler):  # type: ignore[misc]
    """Keywords that are not its own go to torch's profiler."""

    def __init__(self, *args: Any, profiled_functions: Any = None, record_functions: Any = None, **kwargs: Any) -> None:
        """Every action is recorded, so the two lists of those to record add nothing."""
        if output_filename := kwargs.pop("output_filename", None):
            folder, name = os.path.split(os.path.abspath(output_filename))
            kwargs |= {"dirpath": folder, "filename": os.path.splitext(name)[0]}
        if kwargs.pop("use_cuda", False):
            kwargs.setdefault("sort_by_key", "cuda_time_total")
        super().__init__(*args, **kwargs)
