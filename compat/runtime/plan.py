"""What a script asks for, what the command line overrides, and what the machine has: settled into one plan."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import torch

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.launch.install import Settings
from compat.releases import Release
from compat.runtime import devices as gpu_spellings
from compat.runtime import ranks

Mode = Literal["single", "dp", "ddp", "ddp2", "horovod"]

_MODES: dict[str | None, Mode] = {
    None: "single",
    "dp": "dp",
    "ddp": "ddp",
    "ddp_spawn": "ddp",
    "ddp_cpu": "ddp",
    "ddp_fork": "ddp",
    "ddp2": "ddp2",
    "horovod": "horovod",
}
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Plan:
    mode: Mode
    backend: str | None  # as `trainer.distributed_backend` shows it
    gpu_ids: tuple[int, ...]  # as the script counts them, whatever stands in for them
    devices: tuple[torch.device, ...]  # on one node: one for each process, or else for each replica
    nodes: int
    spawns: bool  # the ranks are new interpreters that are sent the trainer, not runs of the whole script

    @property
    def is_distributed(self) -> bool:
        return self.mode in ("ddp", "ddp2", "horovod")

    @property
    def processes(self) -> int:
        """The number of processes on one node."""
        return len(self.devices) if self.mode == "ddp" else 1

    def devices_of(self, local_rank: int) -> tuple[torch.device, ...]:
        if self.mode == "horovod" and self.devices[0].type == "cuda":
            return (torch.device("cuda", local_rank),)
        return (self.devices[local_rank % len(self.devices)],) if self.mode == "ddp" else self.devices


def make_plan(
    *,
    gpus: Any,
    picks_free_gpus: bool,
    backend: str | None,
    nodes: int,
    processes: int,
    release: Release,
    overrides: Settings,
    lone_rank_is_distributed: bool = False,
) -> Plan:
    if backend not in _MODES:
        known = ", ".join(filter(None, _MODES))
        raise MisconfigurationException(f"distributed_backend is {backend!r}. Give None, or one of {known}.")
    ids = [] if backend == "ddp_cpu" else gpu_spellings.gpu_ids(gpus)
    on_gpu = bool(ids) if overrides.accelerator is None else overrides.accelerator != "cpu"
    if on_gpu and picks_free_gpus and isinstance(gpus, int) and torch.cuda.device_count():
        ids = gpu_spellings.free_gpus(len(ids))
    count = len(ids) or (processes if backend in (None, "ddp", "ddp_spawn", "ddp_cpu", "ddp_fork") else 1)
    if overrides.devices is not None and overrides.devices != count:
        warn_difference(
            f"--devices sets the number of devices to {overrides.devices} where the script asks for {count}. The "
            "script then splits its data differently, which changes its numbers."
        )
        count = overrides.devices
        ids = (ids[:count] if count <= len(ids) else list(range(count))) if ids else []
    if on_gpu and not ids:
        ids = list(range(count))

    backend = backend or _implied_backend(ids, count * nodes, release)
    mode = _MODES[backend]
    if not ids and count * nodes == 1 and backend not in ("ddp_cpu", "horovod") and not lone_rank_is_distributed:
        mode = "single"  # With no GPU, the old releases ignored the backend.
    if nodes > 1 and mode in ("single", "dp"):
        raise MisconfigurationException(
            f"num_nodes={nodes} needs DDP. Pass strategy='ddp' (before Lightning 1.5, distributed_backend='ddp' or "
            "'ddp2'), or set num_nodes=1."
        )
    if mode == "horovod" and count * nodes > 1:
        raise MisconfigurationException(
            "Under horovod, the launcher decides the number of processes. Ask for one GPU and one node in the script, "
            f"and give the count to the launcher: `horovodrun -np {count * nodes}`."
        )
    devices = _gpus_for(ids, mode) if on_gpu else (_CPU,) * count
    spawns = backend in ("ddp_spawn", "ddp_cpu", "ddp_fork") or (backend == "ddp" and release.ddp_spawns)
    reruns_script = mode == "ddp" and count > 1 and not spawns  # its ranks must number the GPUs as this process does
    if on_gpu and release.orders_gpus_when_built and not reruns_script:
        gpu_spellings.order_gpus_by_bus()
    return Plan(mode, backend, tuple(ids), devices, nodes, spawns)


def _implied_backend(ids: list[int], ranks_in_all: int, release: Release) -> str | None:
    if release.detects_horovod and ranks.started_by_horovod():
        return "horovod"
    if len(ids) > 1:
        return release.backend_for_several_gpus
    return "ddp_cpu" if not ids and ranks_in_all > 1 else None


def _gpus_for(ids: list[int], mode: Mode) -> tuple[torch.device, ...]:
    present = torch.cuda.device_count()
    if max(ids) < present:
        return tuple(torch.device("cuda", index) for index in ids)
    if present and mode in ("dp", "ddp2") and len(ids) > 1:
        warn_user(
            f"The script asks for {len(ids)} GPUs and this machine has {present}, so the replicas take turns on GPU 0. "
            f"Each batch is still split {len(ids)} ways, but random draws such as dropout differ."
        )
        return (torch.device("cuda", 0),) * len(ids)
    fewer = f", or with `--devices {present}`, which changes its numbers" if 0 < present < len(ids) else ""
    raise MisconfigurationException(
        f"The script asks for GPU {', '.join(map(str, ids))}, but this machine has {present or 'none'}. "
        f"Start it with `lightning-compat run --accelerator cpu`{fewer}."
    )
