"""How several processes or devices start, and share out data, seeds and results."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Ranks:
    #: "ddp" spawns its ranks, and does not run the whole script again for each.
    ddp_spawns: bool = before("0.8.0", case="runs_the_script_anew")
    #: On the CPU the ranks are spawned, even for "ddp".
    cpu_ranks_are_spawned: bool = between("1.2.0", "1.4.0", case="v1_devices")
    #: The first rank draws a delay from NumPy's generator for each copy of the script that it starts.
    rank_launch_draws_delays: bool = before("1.9.0", case="rank_drew_a_delay")
    #: As a fit or a test starts, each rank is seeded again with the seed of `seed_everything`.
    ranks_are_reseeded: bool = since("0.10.0", case="v1_lone_rank_seeds")
    #: The ranks are seeded again only once `setup`, `configure_optimizers` and `on_fit_start` have run.
    reseeding_follows_setup: bool = between("1.2.0", "1.3.0", case="v1_setup_and_ranks")
    #: Ranks are spawned only for the loop. The script's own process runs `setup`, `configure_optimizers` and
    #: `on_fit_start`, once for all of them.
    spawning_follows_setup: bool = between("1.2.0", "1.6.0", case="v1_setup_and_ranks")
    #: Spawned ranks go on from the random state of the script, and are not seeded again.
    spawned_ranks_inherit_rng: bool = since("1.7.0", case="v1_ddp_stopping")

    #: The Trainer gives a DistributedSampler to no loader, to the training loader alone, or to all of them. In that
    #: case they all shuffle, or only the training loader does.
    sampler_injection: Literal["none", "training_only", "all_shuffled", "training_shuffled"] = changes(
        "none",
        {"0.7.0": "training_only", "0.7.2": "all_shuffled", "0.9.0": "training_shuffled"},
        case="which_loaders_are_shared",
    )
    #: The Trainer's DistributedSampler shuffles by the seed of `seed_everything`, and not by 0.
    sampler_takes_global_seed: bool = since("1.3.0", case="v1_lone_rank_seeds")
    #: An evaluation loader that shuffles goes on doing so across ranks.
    evaluation_shuffles_if_asked: bool = since("1.6.0", case="v1_ddp_stopping")
    #: A loader's own DistributedSampler is kept, and a sampler of another custom class is refused, not replaced.
    refuses_custom_samplers: bool = since("0.8.0", case="sampler_of_ones_own_is_refused")
    #: The ranks share out what a loader's own sampler draws, whatever its class.
    ranks_wrap_custom_samplers: bool = since("1.7.0", case="sampler_of_ones_own_is_refused")
    #: A loader's own batch sampler is built again around the DistributedSampler, and not refused.
    rebuilds_batch_samplers: bool = since("1.2.0", case="batch_sampler_of_ones_own")
    #: That batch sampler keeps its further arguments, if a loader hook or Lite's `run` has built it.
    batch_samplers_keep_arguments: bool = since("1.7.0", case="v1_batch_sampler_arguments")

    #: "ddp" uses a `ddp_comm_hook` on the CPU too, unless it spawns its ranks.
    cpu_ranks_use_communication_hook: bool = between("1.4.0", "1.7.0", case="v1_communication_hook")
    #: The tensors that an evaluation's epoch end returns are averaged over the ranks, in place.
    ddp_averages_evaluation_results: bool = between("0.8.4", "0.8.5", case="ddp_evaluation_mean")
    #: Early stopping ends the fit only if every rank's says so, and not if any one does.
    stopping_needs_every_rank: bool = before("1.9.0", case="v1_ddp_stopping")
    #: Under "dp", the replicas' `TrainResult`s are joined through the constructor, which forgets `checkpoint_on=False`.
    dp_rebuilds_results: bool = since("0.9.0", case="dp_forgets_that_a_result")
    #: Under "dp", a bare tensor from an evaluation step is averaged over the replicas.
    dp_averages_evaluation_tensors: bool = since("0.10.0", case="dp_averages_a_validation")
    #: Horovod multiplies the schedulers' base rates by the number of ranks, as it does the optimizers' rates.
    horovod_scales_schedulers: bool = since("0.9.0", case="horovod_scales_a_schedulers")
