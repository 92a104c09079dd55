"""The Trainer's hardware arguments, and the attributes through which scripts ask about them."""

from __future__ import annotations

import os
from typing import Any

import torch

from compat.errors import MisconfigurationException
from compat.legacy.renamed import also_named
from compat.loop.state import Runtime
from compat.runtime import devices
from compat.runtime.single_device import SingleDevice

_BACKENDS = (None, "dp", "ddp", "ddp2", "ddp_spawn", "ddp_cpu", "horovod")


class Hardware:
    gpus: Any
    auto_select_gpus: bool
    tpu_cores: Any
    num_nodes: int
    num_processes: int
    distributed_backend: str | None
    precision: int
    benchmark: bool
    deterministic: bool
    plugins: Any
    cluster_environment: Any

    use_dp = use_ddp = use_ddp2 = use_horovod = use_tpu = on_tpu = False
    global_rank = local_rank = node_rank = 0
    world_size = 1
    scaler = None
    is_slurm_managing_tasks = False

    proc_rank = also_named("global_rank")
    single_gpu = also_named("use_single_gpu")
    num_gpu_nodes = also_named("num_nodes")

    def _choose_hardware(self) -> None:
        if self.auto_select_gpus and isinstance(self.gpus, int) and self.gpus:
            self.gpus = devices.free_gpus(self.gpus)
        self.data_parallel_device_ids = ids = devices.gpu_ids(self.gpus)
        self._refuse_what_is_not_served()
        devices.require_gpus(ids or [])
        self.on_gpu = self.use_single_gpu = bool(ids)
        self.root_gpu = ids[0] if ids else None
        self.root_device = torch.device("cuda", ids[0]) if ids else torch.device("cpu")
        self.use_amp = False
        # Only ever switched on: a script may have set these itself.
        if self.benchmark:
            torch.backends.cudnn.benchmark = True
        if self.deterministic:
            torch.backends.cudnn.deterministic = True

    def _refuse_what_is_not_served(self) -> None:
        backend = self.distributed_backend
        if self.tpu_cores and not callable(self.tpu_cores):
            raise MisconfigurationException("TPUs are not supported. Leave out tpu_cores to train on a GPU or the CPU.")
        if backend not in _BACKENDS:
            raise MisconfigurationException(f"distributed_backend is {backend!r}, which is none of {_BACKENDS}.")
        if self.plugins or self.cluster_environment:
            raise MisconfigurationException("Plugins and cluster environments are not supported. Leave them out.")
        if self.precision != 32:
            raise MisconfigurationException(f"precision={self.precision!r} is not supported. Train with precision=32.")
        # With no GPU, the old releases ran "dp" and "ddp" as a plain fit.
        is_parallel = backend in ("ddp_cpu", "horovod") or (backend not in (None, "dp") and self.num_gpus)
        if is_parallel or self.num_gpus > 1 or (backend and self.num_nodes * self.num_processes > 1):
            raise MisconfigurationException(
                "Training on several devices or processes is not supported, and one device would give other numbers. "
                "To train on one, ask for at most one GPU and no distributed_backend."
            )

    def _make_runtime(self) -> Runtime:
        return SingleDevice(self.root_device)

    @property
    def num_gpus(self) -> int:
        return len(self.data_parallel_device_ids or ())

    @property
    def data_parallel(self) -> bool:
        return self.use_dp or self.use_ddp or self.use_ddp2

    @property
    def is_global_zero(self) -> bool:
        return self.global_rank == 0

    @property
    def slurm_job_id(self) -> int | None:
        """The default logger's version under SLURM, so that a requeued job goes on in its own folder."""
        job = os.environ.get("SLURM_JOB_ID", "")
        return int(job) if job.isdigit() and os.environ.get("SLURM_JOB_NAME") != "bash" else None
