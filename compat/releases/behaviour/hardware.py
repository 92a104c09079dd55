"""How the hardware arguments are read, and how ranks share data, seeds and results."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Hardware:
    backend_for_several_gpus: Literal["dp", "ddp", "ddp_spawn"] = changes("dp", {"0.7.6": "ddp", "0.8.0": "ddp_spawn"})
    #: later, "ddp" runs the whole script again for each rank
    ddp_spawns: bool = before("0.8.0")
    #: Which loaders get a DistributedSampler, and which of those shuffle.
    sampler_injection: Literal["none", "training_only", "all_shuffled", "training_shuffled"] = changes(
        "none", {"0.7.0": "training_only", "0.7.2": "all_shuffled", "0.9.0": "training_shuffled"}, case="ddp_training"
    )
    #: else they are replaced
    refuses_custom_samplers: bool = since("0.8.0")
    #: with the seed of `seed_everything`, as a fit or a test starts
    ranks_are_reseeded: bool = since("0.10.0")
    #: The tensors that an epoch end returns are averaged over the ranks, in place.
    ddp_averages_evaluation_results: bool = between("0.8.4", "0.8.5", case="ddp_evaluation_mean")
    dp_rebuilds_results: bool = since("0.9.0")
    dp_averages_evaluation_tensors: bool = since("0.10.0")
    detects_horovod: bool = since("0.7.4")
    horovod_scales_schedulers: bool = since("0.9.0")
    has_native_amp: bool = since("0.7.4")
    #: With `precision=64`, each step sets that default dtype as it ends.
    double_steps_leave_float32: bool = since("1.3.0")
    #: or plugins, as they were called at first
    has_strategies: bool = since("1.1.0")
    #: before, gpus="1" was the GPU of that number
    digit_is_a_count: bool = since("1.5.0")
    #: accelerator="auto", without `devices`
    auto_alone_takes_gpus: bool = since("1.6.0")
    #: With one process, these still get a DistributedSampler, and so its order of rows.
    lone_cpu_rank_is_distributed: bool = since("1.6.0")
    lone_plugin_is_distributed: bool = since("1.3.0")
    #: even for "ddp"
    cpu_ranks_are_spawned: bool = between("1.2.0", "1.4.0")
    #: later, strategy="dp" on the CPU meant "ddp"
    cpu_dp_runs_alone: bool = between("1.5.0", "1.6.0")
    cpu_half_is_bfloat: bool = since("1.5.0")
    precision_is_text: bool = since("1.9.0")
    #: on or off. Before, the flag reached only cuDNN.
    sets_deterministic_algorithms: bool = since("1.5.0")
    launch_draws_delays: bool = before("1.9.0")
    #: before, they started again from the global seed
    spawned_ranks_inherit_streams: bool = since("1.7.0")
    sampler_takes_global_seed: bool = since("1.3.0")
    rebuilds_batch_samplers: bool = since("1.2.0")
    batch_samplers_learn_the_epoch: bool = since("1.6.0")
    evaluation_shuffles_if_asked: bool = since("1.6.0")
    #: The ranks share out what the loader's own sampler draws, where before they dropped that sampler.
    wraps_own_sampler: bool = since("1.7.0")
