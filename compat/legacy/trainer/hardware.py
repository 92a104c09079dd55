"""The Trainer's hardware arguments, and the attributes through which scripts ask about them."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

import torch
from lightning.fabric.plugins.environments import LightningEnvironment
from torch.utils.data import DataLoader

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.launch.install import Settings, current_settings
from compat.legacy.renamed import also_named
from compat.legacy.trainer.hardware_request import Request, read_request
from compat.legacy.trainer.hardware_views import HardwareViews
from compat.legacy.utilities import constants, enums
from compat.legacy.utilities.distributed import rank_zero_only
from compat.legacy.utilities.seed import pl_worker_init_function, seeds_workers
from compat.releases import Release
from compat.runtime import launchers, ranks, samplers
from compat.runtime.distributed import DDPOptions, Distributed
from compat.runtime.local import Local
from compat.runtime.plan import make_plan
from compat.runtime.precision import mixed_precision


class Hardware(HardwareViews):
    _release: Release
    gpus: Any
    auto_select_gpus: bool
    tpu_cores: Any
    num_nodes: int
    num_processes: int
    distributed_backend: str | None
    replace_sampler_ddp: bool
    overfit_batches: float
    precision: int | str
    amp_backend: Any
    amp_level: str
    benchmark: bool
    deterministic: bool | str | None
    plugins: Any
    cluster_environment: Any

    use_tpu = on_tpu = False
    proc_rank = also_named("global_rank")
    single_gpu = also_named("use_single_gpu")
    num_gpu_nodes = also_named("num_nodes")

    def _choose_hardware(self) -> None:
        if self.tpu_cores and not callable(self.tpu_cores):
            raise MisconfigurationException("TPUs are not supported. Leave out tpu_cores to train on a GPU or the CPU.")
        habits = self._release
        request = read_request(vars(self), habits) if habits.has_strategies else self._early_request()
        self._requeues = getattr(request.environment, "auto_requeue", request.environment is None)
        overrides = current_settings() or Settings(self._release.version)
        self._plan = plan = make_plan(
            gpus=request.gpus,
            picks_free_gpus=self.auto_select_gpus,
            backend=request.backend,
            nodes=self.num_nodes,
            processes=request.processes,
            lone_rank_is_distributed=request.lone_rank_is_distributed,
            release=self._release,
            overrides=overrides,
        )
        self.distributed_backend, self.num_processes = plan.backend, plan.processes
        self.data_parallel_device_ids = list(plan.gpu_ids) or None
        self.on_gpu = plan.devices[0].type == "cuda"
        self.use_single_gpu = self.on_gpu and len(plan.devices) == 1
        self.use_dp, self.use_ddp, self.use_ddp2, self.use_horovod = (
            plan.mode == mode for mode in ("dp", "ddp", "ddp2", "horovod")
        )
        if self.use_horovod:
            self._take_seat(ranks.horovod_seat())
        elif plan.is_distributed:
            heeds_slurm = not isinstance(request.environment, LightningEnvironment)
            self._take_seat(ranks.ddp_seat(plan.processes, plan.nodes, heeds_slurm=heeds_slurm))
        else:
            self._take_seat(ranks.RankInfo())
        self._choose_precision(overrides)
        self._set_cudnn()
        if habits.has_strategies:
            self._show_strategy(request.strategy)
            self.devices = request.gpus if isinstance(request.gpus, list) else self.num_devices

    def _early_request(self) -> Request:
        if self.plugins or self.cluster_environment:
            raise MisconfigurationException("Plugins and cluster environments are not supported. Leave them out.")
        return Request(self.gpus, self.num_processes, self.distributed_backend)

    def _take_seat(self, seat: ranks.RankInfo) -> None:
        self._seat = seat
        self.global_rank, self.local_rank, self.node_rank = seat.rank, seat.local_rank, seat.node_rank
        self.world_size = seat.world_size
        self.is_slurm_managing_tasks = seat.started_by == "slurm"
        self.root_device = self._plan.devices_of(seat.local_rank)[0]
        self.root_gpu = self.root_device.index
        if self._plan.is_distributed:
            vars(rank_zero_only)["rank"] = seat.rank
            launchers.follow_parent()

    def _choose_precision(self, overrides: Settings) -> None:
        is_apex = self.amp_backend == "apex" or not self._release.has_native_amp
        asked = 32 if is_apex and self.amp_level == "O0" else self.precision
        habits = self._release
        if str(asked) == "16" and habits.cpu_half_is_bfloat and not self._plan.gpu_ids:
            asked = "bf16"
        chosen = str(overrides.precision or asked)
        self.precision = int(chosen) if chosen.isdigit() else chosen
        self._mixed_precision = mixed_precision(self.precision, self.root_device, self._release)
        self.scaler = getattr(self._mixed_precision, "scaler", None)
        self.use_amp = self.use_native_amp = chosen in ("16", "bf16")
        self.amp_backend = (enums if habits.has_strategies else constants).AMPType.NATIVE if self.use_amp else None
        if chosen != str(asked):
            warn_difference(
                f"--precision makes it {chosen} where the script asks for {asked}, which changes its rounding."
            )
        elif self.use_amp and is_apex:
            warn_difference(
                f"torch's autocast takes the place of apex and its level {self.amp_level}, so the rounding differs."
            )
        if self.precision == 16 and not self.on_gpu and overrides.precision is None:
            warn_user("16-bit floats are slow on a CPU. Run with `--precision 32` for speed.")
        if habits.precision_is_text:
            self.precision = chosen

    def _set_cudnn(self) -> None:
        """cuDNN's flags are only ever switched on: a script may have set these itself."""
        if self.benchmark:
            torch.backends.cudnn.benchmark = True
        if self.deterministic:
            torch.backends.cudnn.deterministic = True
        if self._release.sets_deterministic_algorithms:
            if self.deterministic:
                os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # or cuBLAS would refuse
            if self.deterministic or torch.are_deterministic_algorithms_enabled():  # the call is slow at first
                torch.use_deterministic_algorithms(bool(self.deterministic), warn_only=self.deterministic == "warn")

    def _make_runtime(self) -> Local:
        devices = self._plan.devices_of(self.local_rank)
        if self._plan.is_distributed:
            options = DDPOptions() if self._strategy is None else self._strategy.ddp_options
            return Distributed(devices, self._mixed_precision, self._seat, self._prepare_loader, options)
        rebuilds = self._release.dp_rebuilds_results
        return Local(devices, self._mixed_precision, self._prepare_loader, rebuilds_results=rebuilds)

    def _prepare_loader(self, loader: Any, training: bool) -> Any:
        loader = self.auto_add_sampler(loader, training) if self._plan.is_distributed else loader
        if isinstance(loader, DataLoader) and loader.worker_init_fn is None and seeds_workers():
            loader.worker_init_fn = partial(pl_worker_init_function, rank=self.global_rank)
        return loader

    def auto_add_sampler(self, dataloader: Any, train: bool) -> Any:
        if not (self._plan.is_distributed and self.replace_sampler_ddp):
            return dataloader
        use: samplers.Use = (
            "train" if train else "predict" if getattr(self, "_function", None) == "predict" else "evaluate"
        )
        return samplers.share_of(dataloader, self._seat, self._release, use=use, overfits=self.overfit_batches > 0)

    @property
    def num_gpus(self) -> int:
        """As the script asked, also under `--accelerator cpu`: scripts scale rates and batch sizes by it."""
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
        return int(job) if job.isdigit() and ranks.is_slurm_job() else None
