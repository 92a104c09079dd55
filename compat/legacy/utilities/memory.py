"""Freeing memory, telling when it ran out, and asking `nvidia-smi` how much is used."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from lightning.pytorch.utilities.memory import garbage_collection_cuda as garbage_collection_cuda
from lightning.pytorch.utilities.memory import is_oom_error as is_oom_error

from compat.errors import MisconfigurationException, user_error
from compat.legacy.utilities.apply_func import move_data_to_device
from compat.releases import active_release

_QUERY_SECONDS = 60


def recursive_detach(in_dict: Mapping[Any, Any], to_cpu: bool = False) -> dict[Any, Any]:
    """A new dict of detached values. Only dicts are entered: a tensor in a list keeps its graph."""
    detached = {key: _detached(value) for key, value in in_dict.items()}
    return move_data_to_device(detached, "cpu") if to_cpu else detached


def _detached(value: Any) -> Any:
    if isinstance(value, dict):
        return recursive_detach(value)
    return value.detach() if callable(getattr(value, "detach", None)) else value


def get_gpu_memory_map() -> dict[str, float]:
    """The megabytes in use on each GPU of the machine."""
    name = active_release().gpu_memory_name
    return {name.format(index): used for index, (used,) in enumerate(query_gpus(["memory.used"]))}


def get_memory_profile(mode: str) -> dict[str, float]:
    """The megabytes in use on each GPU or, for "min_max", on the emptiest and the fullest."""
    used = get_gpu_memory_map()
    if mode != "min_max" or not used:
        return used
    emptiest, fullest = min(used, key=used.__getitem__), max(used, key=used.__getitem__)
    if active_release().names_gpu_memory_extremes:
        return {"min_gpu_mem": used[emptiest], "max_gpu_mem": used[fullest]}
    return {emptiest: used[emptiest], fullest: used[fullest]}


def nvidia_smi() -> str:
    program = shutil.which("nvidia-smi")
    if program is None:
        raise MisconfigurationException(
            "GPU statistics come from nvidia-smi, which is not on the PATH. "
            "Install NVIDIA's driver, or leave out log_gpu_memory and the GPU callbacks."
        )
    return program


def query_gpus(fields: Sequence[str], gpu_ids: Sequence[int] | None = None) -> list[list[float]]:
    """A row of `fields` for each of `gpu_ids`, or for every GPU. What a GPU does not report is 0."""
    command = [nvidia_smi(), "--format=csv,noheader,nounits", "--query-gpu=" + ",".join(fields)]
    if gpu_ids is not None:
        command.append("--id=" + ",".join(map(str, gpu_ids)))
    answer = subprocess.run(command, capture_output=True, text=True, timeout=_QUERY_SECONDS, check=False)
    if answer.returncode:
        raise user_error(
            RuntimeError(f"nvidia-smi could not read the GPUs: {(answer.stderr or answer.stdout).strip()}")
        )
    return [[_reading(cell) for cell in line.split(",")] for line in answer.stdout.splitlines() if line.strip()]


def _reading(cell: str) -> float:
    try:
        return int(cell) if cell.strip().isdigit() else float(cell)
    except ValueError:  # "[N/A]" or "[Not Supported]"
        return 0.0
