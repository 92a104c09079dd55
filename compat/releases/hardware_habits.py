"""How 1.1 to 1.9 read their hardware arguments, and shared data and seeds between ranks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from compat.releases.behaviours import Release
from compat.releases.lookup import Span


@dataclass(frozen=True, kw_only=True)
class HardwareHabits:
    has_strategies: bool  # or plugins, as they were called at first
    digit_is_a_count: bool  # before, gpus="1" was the GPU of that number
    auto_alone_takes_gpus: bool  # accelerator="auto", without `devices`
    # With one process, these still get a DistributedSampler, and so its order of rows.
    lone_cpu_rank_is_distributed: bool
    lone_plugin_is_distributed: bool
    cpu_ranks_are_spawned: bool  # even for "ddp"
    cpu_dp_runs_alone: bool  # later, strategy="dp" on the CPU meant "ddp"
    cpu_half_is_bfloat: bool
    precision_is_text: bool
    sets_deterministic_algorithms: bool  # on or off. Before, the flag reached only cuDNN.

    launch_draws_delays: bool
    spawned_ranks_inherit_streams: bool  # before, they started again from the global seed
    sampler_takes_global_seed: bool
    rebuilds_batch_samplers: bool
    batch_samplers_learn_the_epoch: bool
    evaluation_shuffles_if_asked: bool
    # The ranks share out what the loader's own sampler draws, where before they dropped that sampler.
    wraps_own_sampler: bool


@cache
def hardware_habits(release: Release) -> HardwareHabits:
    def since(version: str) -> bool:
        return release in Span(since=version)

    return HardwareHabits(
        has_strategies=since("1.1.0"),
        digit_is_a_count=since("1.5.0"),
        auto_alone_takes_gpus=since("1.6.0"),
        lone_cpu_rank_is_distributed=since("1.6.0"),
        lone_plugin_is_distributed=since("1.3.0"),
        cpu_ranks_are_spawned=release in Span("1.2.0", "1.4.0"),
        cpu_dp_runs_alone=release in Span("1.5.0", "1.6.0"),
        cpu_half_is_bfloat=since("1.5.0"),
        precision_is_text=since("1.9.0"),
        sets_deterministic_algorithms=since("1.5.0"),
        launch_draws_delays=not since("1.9.0"),
        spawned_ranks_inherit_streams=since("1.7.0"),
        sampler_takes_global_seed=since("1.3.0"),
        rebuilds_batch_samplers=since("1.2.0"),
        batch_samplers_learn_the_epoch=since("1.6.0"),
        evaluation_shuffles_if_asked=since("1.6.0"),
        wraps_own_sampler=since("1.7.0"),
    )
