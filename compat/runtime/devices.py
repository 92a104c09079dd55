"""From the old spellings of `gpus` to the GPUs that they mean, and how those are numbered."""

from __future__ import annotations

import os
from typing import Any

import torch

from compat.errors import MisconfigurationException


def gpu_ids(gpus: Any) -> list[int]:
    """A number is a count, but a string lists indices, so "0" is GPU 0. -1 is every GPU, and at least one."""
    if gpus is None or callable(gpus):  # from 0.7.6 the default of `--gpus` was a function
        return []
    if isinstance(gpus, str):
        try:
            gpus = -1 if gpus.strip() == "-1" else [int(part) for part in gpus.strip("[] ").split(",") if part.strip()]
        except ValueError:
            raise MisconfigurationException(f'gpus={gpus!r} is not a list of GPU numbers, such as "0,1".') from None
    if isinstance(gpus, int) and gpus >= -1:
        return list(range(max(1, torch.cuda.device_count()) if gpus == -1 else gpus))
    if not hasattr(gpus, "__iter__") or not all(isinstance(index, int) and index >= 0 for index in gpus):
        raise MisconfigurationException(f"gpus must be a count, a list of GPU numbers, -1 or None, not {gpus!r}.")
    return list(gpus)


def order_gpus_by_bus() -> None:
    """Number the GPUs as nvidia-smi does, in each process that has not yet started CUDA."""
    os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")


def free_gpus(count: int) -> list[int]:
    """The first `count` GPUs that accept work, for machines whose GPUs are in exclusive mode."""
    free: list[int] = []
    for index in range(torch.cuda.device_count()):
        if len(free) == count:
            break
        try:
            torch.empty(1, device=torch.device("cuda", index))
        except RuntimeError:
            continue
        free.append(index)
    if len(free) < count:
        raise MisconfigurationException(
            f"auto_select_gpus found {len(free)} free GPUs; the script asks for {count}. Free more GPUs, or lower "
            "`gpus`."
        )
    return free
