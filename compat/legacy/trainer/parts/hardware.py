"""The devices, the rank and the precision that a Trainer's hardware arguments come to."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from lightning.fabric.plugins.environments import ClusterEnvironment
from torch.utils.data import DataLoader

from compat.diagnostics import set_rank, warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.launch.install import Settings, current_settings
from compat.launch.rank_zero import rank_in_variables
from compat.legacy import strategies
from compat.legacy.trainer.parts.hardware_request import Request, asked_precision, read_request, shown_strategy
from compat.legacy.utilities import constants, enums
from compat.legacy.utilities.distributed import current_rank, rank_zero_only
from compat.legacy.utilities.seed import pl_worker_init_function, seeds_workers
from compat.loop.optimization.scaler import LossScaler
from compat.runtime import launchers, ranks, samplers
from compat.runtime.distributed import DDPOptions, Distributed
from compat.runtime.environments import detected_environment
from compat.runtime.local import Local
from compat.runtime.plan import Plan, make_plan
from compat.runtime.precision import chosen_precision, mixed_precision

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


class Hardware:
    plan: Plan
    environment: ClusterEnvironment
    rank = ranks.RankInfo()

    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._release = trainer, trainer._release
        self.strategy: strategies.Strategy | None = None  # None up to 1.0
        self.wrapper: Any = None  # what `ddp` has put around the module

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"wrapper": None}

    def choose(self) -> None:
        trainer, release = self._trainer, self._release
        if trainer.tpu_cores and not callable(trainer.tpu_cores):
            raise MisconfigurationException("TPUs are not supported. Leave out tpu_cores to train on a GPU or the CPU.")
        request = read_request(vars(trainer), release) if release.has_strategies else self._early_request()
        overrides = current_settings() or Settings(release.version)
        self.plan = plan = make_plan(
            gpus=request.gpus,
            picks_free_gpus=trainer.auto_select_gpus,
            backend=request.backend,
            nodes=trainer.num_nodes,
            processes=request.processes,
            lone_rank_is_distributed=request.lone_rank_is_distributed,
            release=release,
            overrides=overrides,
        )
        trainer.distributed_backend, trainer.num_processes = plan.backend, plan.processes
        trainer.data_parallel_device_ids = list(plan.gpu_ids) or None
        trainer.on_gpu = plan.devices[0].type == "cuda"
        trainer.use_single_gpu = trainer.on_gpu and len(plan.devices) == 1
        trainer.use_dp, trainer.use_ddp, trainer.use_ddp2, trainer.use_horovod = (
            plan.mode == mode for mode in ("dp", "ddp", "ddp2", "horovod")
        )
        self._choose_rank(request.environment)
        self._choose_precision(request, overrides)
        self.set_cudnn()
        if release.has_strategies:
            self.strategy = shown_strategy(request, plan, trainer.root_device, self.environment, trainer)
            if self.strategy.ddp_options.is_sharded and self.rank.world_size > 1:
                clips = trainer.gradient_clip_val and getattr(trainer, "gradient_clip_algorithm", None) != "value"
                strategies.warn_of_sharding(str(trainer.precision), plan.nodes, clips_norm=bool(clips))
            trainer.cluster_environment = self.environment
            trainer.devices = request.gpus if isinstance(request.gpus, list) else trainer.num_devices

    def _early_request(self) -> Request:
        trainer = self._trainer
        given = [each for each in (trainer.cluster_environment, *(trainer.plugins or ())) if each is not None]
        if not all(isinstance(each, ClusterEnvironment) for each in given):
            raise MisconfigurationException(
                "`plugins` may hold only cluster environments in this Lightning release. Leave the other plugins out."
            )
        environment = given[-1] if given else None
        return Request(trainer.gpus, trainer.num_processes, trainer.distributed_backend, environment=environment)

    def _choose_rank(self, given: ClusterEnvironment | None) -> None:
        plan, release = self.plan, self._release
        self.is_environment_given = given is not None
        self.environment = given or detected_environment(len(plan.devices) * plan.nodes)
        if release.trainer_rereads_local_rank and "LOCAL_RANK" in os.environ:
            vars(rank_zero_only)["rank"] = rank_in_variables(release)
        self._trainer.global_rank, self._trainer.world_size = 0, 1
        if plan.mode == "horovod":
            self.take_rank(ranks.horovod_rank())
        elif plan.is_distributed:
            self.take_rank(ranks.ddp_rank(self.environment, plan.processes, plan.nodes, release))
        else:
            self.take_rank(ranks.RankInfo())

    def take_rank(self, rank_info: ranks.RankInfo) -> None:
        trainer = self._trainer
        self.rank = rank_info
        trainer.local_rank, trainer.node_rank = rank_info.local_rank, rank_info.node_rank
        trainer.is_slurm_managing_tasks = rank_info.started_by == "slurm"
        trainer.root_device = self.plan.devices_of(rank_info.local_rank)[0]
        trainer.root_gpu = trainer.root_device.index
        set_rank(rank_info.rank)
        if self.plan.is_distributed:
            launchers.follow_parent()
            if self._release.rank_is_known_after == "construction" or trainer.use_horovod:
                self.show_rank()

    def show_rank(self) -> None:
        """Set the rank and the world size when the release did, since scripts scale rates and offset seeds by them."""
        trainer, rank_info = self._trainer, self.rank
        trainer.global_rank, trainer.world_size = rank_info.rank, rank_info.world_size
        self.environment.set_global_rank(rank_info.rank)
        self.environment.set_world_size(rank_info.world_size)
        vars(rank_zero_only)["rank"] = rank_info.rank

    def _warn_of_lost_logs(self) -> None:
        release = self._release
        if release.job_id_is_taken_for_rank and "SLURM_JOB_ID" in os.environ:
            warn_difference(
                f"Lightning {release.version} took SLURM's job id for its rank, and so neither logged nor saved. This "
                "run does both."
            )
        is_in_group = torch.distributed.is_available() and torch.distributed.is_initialized()
        if current_rank() and self._trainer.logger is not None and not is_in_group:
            warn_user(
                f"This process trains on its own, but its environment makes it rank {current_rank()}, so its loggers "
                f"write nothing, as in Lightning {release.version}. Set `rank_zero_only.rank = 0` before the fit."
            )

    def _choose_precision(self, request: Request, overrides: Settings) -> None:
        trainer, release = self._trainer, self._release
        is_apex = trainer.amp_backend == "apex" or not release.has_native_amp
        argument = 32 if is_apex and trainer.amp_level == "O0" else trainer.precision
        asked = asked_precision(argument, request, self.plan, release)
        chosen = chosen_precision(asked, overrides.precision)
        trainer.precision = int(chosen) if chosen.isdigit() else chosen
        is_native = not is_apex and chosen == asked
        self.mixed_precision = mixed_precision(trainer.precision, trainer.root_device, release, is_native=is_native)
        trainer.scaler = getattr(self.mixed_precision, "scaler", None)
        if request.precision_plugin is not None and trainer.scaler is not None:
            request.precision_plugin.share_scaler(trainer.scaler)
        trainer.use_amp = trainer.use_native_amp = chosen in ("16", "bf16")
        native = (enums if release.has_strategies else constants).AMPType.NATIVE
        trainer.amp_backend = native if trainer.use_amp else None
        if chosen == asked and trainer.use_amp and is_apex:
            warn_difference(
                f"torch's autocast takes the place of apex and its level {trainer.amp_level}, so the rounding differs."
            )
        if trainer.precision == 16 and not trainer.on_gpu and overrides.precision is None:
            warn_user("16-bit floats are slow on a CPU. Run with `--precision 32` for speed.")
        if release.precision_is_text:
            trainer.precision = chosen
        elif release.half_precision_is_called_mixed and asked == chosen == "16":
            trainer.precision, trainer.use_amp = "mixed", False

    def set_cudnn(self) -> None:
        """cuDNN's flags are only ever switched on: a script may have set these itself."""
        deterministic = self._trainer.deterministic
        if self._trainer.benchmark:
            torch.backends.cudnn.benchmark = True
        if deterministic:
            torch.backends.cudnn.deterministic = True
        if self._release.sets_deterministic_algorithms:
            if deterministic:
                os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # or cuBLAS would refuse
            if deterministic or torch.are_deterministic_algorithms_enabled():  # the call is slow at first
                torch.use_deterministic_algorithms(bool(deterministic), warn_only=deterministic == "warn")

    def renew_scaler(self) -> None:
        if isinstance(self._trainer.scaler, LossScaler) and self._release.renews_scaler:
            self._trainer.scaler.start_again()

    def make_runtime(self) -> Local:
        devices = self.plan.devices_of(self._trainer.local_rank)
        if self.plan.is_distributed:
            options = DDPOptions() if self.strategy is None else self.strategy.ddp_options
            if not (self.plan.gpu_ids or (self._release.cpu_ranks_use_communication_hook and not self.plan.spawns)):
                options = replace(options, communication_hook=None)
            return Distributed(devices, self.mixed_precision, self.rank, self._prepare_loader, options)
        self._warn_of_lost_logs()
        rebuilds = self._release.dp_rebuilds_results
        return Local(devices, self.mixed_precision, self._prepare_loader, rebuilds_results=rebuilds)

    def _prepare_loader(self, loader: Any, training: bool) -> Any:
        trainer = self._trainer
        loader = trainer.auto_add_sampler(loader, training) if self.plan.is_distributed else loader
        if isinstance(loader, DataLoader) and loader.worker_init_fn is None and seeds_workers():
            loader.worker_init_fn = partial(pl_worker_init_function, rank=trainer.global_rank)
        return loader

    def add_sampler(self, dataloader: Any, train: bool) -> Any:
        trainer = self._trainer
        if not (self.plan.is_distributed and trainer.replace_sampler_ddp):
            return dataloader
        use: samplers.Use = "train" if train else "predict" if trainer._function == "predict" else "evaluate"
        return samplers.share_of(dataloader, self.rank, self._release, use=use, overfits=trainer.overfit_batches > 0)
