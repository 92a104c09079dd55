"""From Lite's hardware arguments to devices, ranks and a precision, and starting those ranks."""

from __future__ import annotations

import atexit
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from lightning.fabric.plugins.precision import DoublePrecision, MixedPrecision, Precision
from lightning.fabric.strategies import Strategy

from compat.diagnostics import set_rank
from compat.errors import MisconfigurationException
from compat.launch.install import Settings, current_settings
from compat.legacy.strategies import warn_of_sharding
from compat.legacy.trainer.parts.hardware_request import asked_precision, read_request, shown_strategy
from compat.legacy.utilities import seed
from compat.legacy.utilities.distributed import rank_zero_only
from compat.releases import active_release
from compat.runtime import launchers, ranks
from compat.runtime.distributed import Distributed
from compat.runtime.environments import detected_environment
from compat.runtime.local import Local
from compat.runtime.plan import make_plan
from compat.runtime.precision import chosen_precision, mixed_precision


class Connector:
    """Holds Lite's devices, ranks and precision. The old strategy classes use it in place of a Trainer."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._release = release = active_release()
        overrides = current_settings() or Settings(release.version)
        request, self.num_nodes = read_request(given, release), given["num_nodes"]
        plan = make_plan(
            gpus=request.gpus,
            picks_free_gpus=False,
            backend=request.backend or ("ddp" if self.num_nodes > 1 else None),
            nodes=self.num_nodes,
            processes=request.processes,
            lone_rank_is_distributed=request.lone_rank_is_distributed,
            release=release,
            overrides=overrides,
        )
        if plan.mode in ("ddp2", "horovod"):
            raise MisconfigurationException(
                f'LightningLite and Fabric have no strategy "{plan.mode}". Use strategy="ddp".'
            )
        if request.backend is None and plan.spawns and not release.lite_spawns_by_default:
            plan = replace(plan, backend="ddp", spawns=False)
        self.plan, self.is_distributed, self.num_processes = plan, plan.is_distributed, plan.processes
        self._environment = request.environment or detected_environment(len(plan.devices) * plan.nodes)
        self.is_spawned = False
        self._runtime: Local | None = None
        self._is_in_launch = False
        if plan.is_distributed:
            self._take_rank(ranks.ddp_rank(self._environment, plan.processes, plan.nodes, release))
        else:
            self._take_rank(ranks.RankInfo())
        self.strategy = shown_strategy(request, plan, self.root_device, self._environment, self)

        asked = asked_precision(given["precision"], request, plan, release)
        self.precision = chosen_precision(asked, overrides.precision)
        if self.strategy.ddp_options.is_sharded and self.world_size > 1:
            warn_of_sharding(self.precision, plan.nodes, clips_norm=False)
        self.precision_plugin = self._precision_plugin()
        scaler = getattr(self.precision_plugin, "scaler", None)
        if request.precision_plugin is not None and scaler is not None:
            request.precision_plugin.share_scaler(scaler)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_runtime": None}

    def _precision_plugin(self) -> Precision:
        if self.precision == "16":
            return MixedPrecision("16-mixed", self.root_device.type, torch.amp.GradScaler(self.root_device.type))
        if self.precision == "64" and self._release.lite_doubles_module:
            return DoublePrecision()
        return mixed_precision(self.precision, self.root_device, self._release, is_native=True) or Precision()

    def _take_rank(self, rank_info: ranks.RankInfo) -> None:
        self.rank_info = rank_info
        self.global_rank, self.world_size = rank_info.rank, rank_info.world_size
        self.local_rank, self.node_rank = rank_info.local_rank, rank_info.node_rank
        self.is_global_zero = rank_info.rank == 0
        self.root_device = self.plan.devices_of(rank_info.local_rank)[0]
        if self.is_distributed:
            set_rank(rank_info.rank)
            vars(rank_zero_only)["rank"] = rank_info.rank
            launchers.follow_parent()

    @property
    def backend(self) -> Strategy:
        """Lightning 2's strategy, which wraps modules and talks to the other ranks."""
        if self._runtime is None:
            if self.is_distributed:
                raise MisconfigurationException(
                    "The ranks have not started, so nothing can be set up or exchanged yet. Move this call into the "
                    "`run` method, or call `launch()` before it."
                )
            self._runtime = Local([self.root_device], None, _as_it_is)
        return self._runtime.strategy

    @property
    def sharding_runtime(self) -> Distributed | None:
        runtime = self._runtime
        return runtime if isinstance(runtime, Distributed) and self.strategy.ddp_options.is_sharded else None

    def shard(self, optimizers: Sequence[Any], module: torch.nn.Module) -> None:
        if (runtime := self.sharding_runtime) is not None:
            runtime.shard(optimizers, module)
            if runtime.sharded is not None and not self._is_in_launch:  # The script goes on as a rank to its end.
                atexit.register(runtime.sharded.exchange.stop)

    @property
    def spawns(self) -> bool:
        return self.is_distributed and self.plan.spawns and self.rank_info.started_by is None and not self.is_spawned

    def launch(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Start the ranks if nothing has, and return what `function` returns on this node's first rank."""
        plan, rank_info, work = self.plan, self.rank_info, partial(function, *args, **kwargs)
        if not self.is_distributed:
            return work()
        meeting_point = partial(ranks.meeting_point, self._environment, rank_info, plan.nodes)
        if self.spawns:
            handed = (self, work, seed._collect_rng_states() if self._release.spawned_ranks_inherit_rng else None)
            forks, on_gpu = plan.backend == "ddp_fork", self.root_device.type == "cuda"
            point = meeting_point()
            return launchers.spawn(_spawned, handed, rank_info, plan.processes, point, forks=forks, on_gpu=on_gpu)
        if rank_info.started_by is None and plan.processes > 1 and not self.is_spawned:
            is_first = launchers.rerun_script(rank_info, plan.processes, meeting_point())
            if is_first and self._release.rank_launch_draws_delays:
                np.random.uniform(size=plan.processes - 1)  # noqa: NPY002 (the releases drew a delay for each child)
        elif not torch.distributed.is_initialized():
            os.environ.update(meeting_point())
        return self._as_rank(work, None)

    def _as_rank(self, work: Callable[[], Any], rng_states: dict[str, Any] | None) -> Any:
        try:
            if rng_states is not None:
                seed._set_rng_states(rng_states)
            elif self._release.lite_reseeds_ranks:
                seed.reset_seed()
            options = self.strategy.ddp_options
            arguments = {"find_unused_parameters": options.is_sharded, **options.wrapper_arguments}
            options = replace(options, wrapper_arguments=arguments)
            self._runtime = runtime = Distributed([self.root_device], None, self.rank_info, _as_it_is, options)
            runtime.connect()
            self._is_in_launch = True
            with runtime.building_loaders(), runtime.ending_shards(lambda: False):
                return work()
        except BaseException as error:
            launchers.record_failure(self.global_rank, error)
            launchers.end_reruns(error)
            raise
        finally:
            self._is_in_launch = False


def _spawned(local_rank: int, connector: Connector, work: Callable[[], Any], rng_states: dict[str, Any] | None) -> Any:
    connector.is_spawned = True
    connector._take_rank(connector.rank_info.sibling(local_rank))
    return connector._as_rank(work, rng_states)


def _as_it_is(loader: Any, training: bool) -> Any:
    return loader
