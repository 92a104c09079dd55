"""How several processes or devices start, and share out data, seeds and results."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Ranks:
    """Distributed training."""

    #: "ddp" spawns its ranks instead of running the whole script again for each.
    ddp_spawns: bool = before("0.8.0", case="runs_the_script_anew")
    #: On the CPU the ranks are spawned, even for "ddp".
    cpu_ranks_are_spawned: bool = between("1.2.0", "1.4.0", case="v1_devices")
    #: Under "ddp", the first rank draws a random delay from NumPy's generator for each other rank that it starts.
    rank_launch_draws_delays: bool = before("1.9.0", case="rank_drew_a_delay")
    #: As a fit or a test starts, each rank is seeded again with the seed of `seed_everything`.
    ranks_are_reseeded: bool = since("0.10.0", case="v1_lone_rank_seeds")
    #: The ranks are seeded again only after `setup`, `configure_optimizers` and `on_fit_start` have run.
    reseeding_follows_setup: bool = between("1.2.0", "1.3.0", case="v1_setup_and_ranks")
    #: Ranks are spawned only for the loop. The script's own process runs `setup`, `configure_optimizers` and
    #: `on_fit_start`, once for all of them.
    spawning_follows_setup: bool = between("1.2.0", "1.6.0", case="v1_setup_and_ranks")
    #: Spawned ranks go on from the random state of the script, and are not seeded again.
    spawned_ranks_inherit_rng: bool = since("1.7.0", case="v1_ddp_stopping")

    #: In a distributed run, the Trainer gives a DistributedSampler to:
    #: - "none": no dataloader.
    #: - "training_only": the training dataloader only.
    #: - "all_shuffled": every dataloader, and all of them shuffle.
    #: - "training_shuffled": every dataloader, and only the training dataloader shuffles.
    sampler_injection: Literal["none", "training_only", "all_shuffled", "training_shuffled"] = changes(
        "none",
        {"0.7.0": "training_only", "0.7.2": "all_shuffled", "0.9.0": "training_shuffled"},
        case="which_loaders_are_shared",
    )
    #: The Trainer's DistributedSampler shuffles with the seed of `seed_everything` instead of the seed 0.
    sampler_takes_global_seed: bool = since("1.3.0", case="v1_lone_rank_seeds")
    #: An evaluation dataloader that shuffles still does so in a distributed run.
    evaluation_shuffles_if_asked: bool = since("1.6.0", case="v1_ddp_stopping")
    #: In a distributed run, a dataloader's own DistributedSampler is kept, and another custom sampler raises an error
    #: instead of being replaced.
    refuses_custom_samplers: bool = since("0.8.0", case="sampler_of_ones_own_is_refused")
    #: The ranks divide among them what a dataloader's own sampler draws, whatever its class.
    ranks_wrap_custom_samplers: bool = since("1.7.0", case="sampler_of_ones_own_is_refused")
    #: In a distributed run, a dataloader's own batch sampler is rebuilt around the DistributedSampler instead of
    #: raising an error.
    rebuilds_batch_samplers: bool = since("1.2.0", case="batch_sampler_of_ones_own")
    #: A batch sampler that is rebuilt for a distributed run keeps its extra arguments, if it was made in a
    #: `*_dataloader` method or in `LightningLite.run`.
    batch_samplers_keep_arguments: bool = since("1.7.0", case="v1_batch_sampler_arguments")

    #: "ddp" uses a `ddp_comm_hook` on the CPU too, unless it spawns its ranks.
    cpu_ranks_use_communication_hook: bool = between("1.4.0", "1.7.0", case="v1_communication_hook")
    #: Under `ddp`, the tensors that `validation_epoch_end` or `test_epoch_end` returns are averaged over the ranks in
    #: place, so a tensor under two keys is summed twice.
    ddp_averages_evaluation_results: bool = between("0.8.4", "0.8.5", case="ddp_evaluation_mean", headline=True)
    #: `EarlyStopping` ends the fit only if it wants to stop on every rank, instead of on any one rank.
    stopping_needs_every_rank: bool = before("1.9.0", case="v1_ddp_stopping")
    #: Under "dp", the replicas' `TrainResult`s are merged into a new one, which forgets `checkpoint_on=False`.
    dp_rebuilds_results: bool = since("0.9.0", case="dp_forgets_that_a_result")
    #: Under "dp", a bare tensor from an evaluation step is averaged over the replicas.
    dp_averages_evaluation_tensors: bool = since("0.10.0", case="dp_averages_a_validation")
    #: Horovod multiplies the schedulers' base learning rates by the number of ranks, as it does the optimizers'
    #: learning rates.
    horovod_scales_schedulers: bool = since("0.9.0", case="horovod_scales_a_schedulers")
