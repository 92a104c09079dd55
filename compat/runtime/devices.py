"""From the old Trainer's hardware arguments to the devices that they mean."""

from __future__ import annotations

from typing import Any

import torch

from compat.errors import MisconfigurationException


def gpu_ids(gpus: Any) -> list[int] | None:
    """The GPUs that `gpus` names. A number is a count, but a string lists indices, so "0" is GPU 0."""
    if gpus is None or callable(gpus):  # from 0.7.6 the default of `--gpus` was a function
        return None
    if isinstance(gpus, str):
        try:
            gpus = -1 if gpus.strip() == "-1" else [int(part) for part in gpus.split(",") if part.strip()]
        except ValueError:
            raise MisconfigurationException(f'gpus={gpus!r} is no list of GPU numbers, such as "0,1".') from None
    if isinstance(gpus, int):
        ids = list(range(torch.cuda.device_count() if gpus == -1 else gpus))
        if gpus == -1 and not ids:
            raise MisconfigurationException("gpus=-1 asks for every GPU, but this machine has none.")
        return ids or None
    if not hasattr(gpus, "__iter__") or not all(isinstance(index, int) for index in gpus):
        raise MisconfigurationException(f"gpus must be a count, a list of GPU numbers or None, not {gpus!r}.")
    return list(gpus) or None


def require_gpus(ids: list[int]) -> None:
    count = torch.cuda.device_count()
    if not all(0 <= index < count for index in ids):
        raise MisconfigurationException(
            f"The script asks for GPU {', '.join(map(str, ids))}, but this machine has {count or 'none'}. "
            "Set its `gpus` to what there is, or to None for the CPU."
        )


def free_gpus(count: int) -> list[int]:
    """The first `count` GPUs that accept work, for machines whose GPUs are in exclusive mode."""
    free = []
    for index in range(torch.cuda.device_count()):
        try:
            torch.empty(1, device=torch.device("cuda", index))
        except RuntimeError:
            continue
        free.append(index)
        if len(free) == count:
            break
    if len(free) < count or not free:
        raise MisconfigurationException(f"auto_select_gpus found {len(free)} free GPUs, and the script asks for {count}.")
    return free
