"""The aspects of what surrounds the loop: earlier calls, hardware, other libraries and the command line."""

from __future__ import annotations

import re

from compat.detection.aspects.aspect import Aspect, all_of
from compat.detection.aspects.facts import Facts
from compat.detection.aspects.monitors import follows_scores
from compat.detection.aspects.relevance import everything
from compat.releases import Release
from compat.releases.behaviour.checkpoint_files import CheckpointFiles
from compat.releases.behaviour.data import KeptLoaders
from compat.releases.behaviour.evaluation import Prediction, Testing
from compat.releases.behaviour.flags import Flags
from compat.releases.behaviour.lightning_cli import CommandLine
from compat.releases.behaviour.lite import Lite
from compat.releases.behaviour.metrics import Metrics
from compat.releases.behaviour.module_callbacks import ModuleCallbacks
from compat.releases.behaviour.precision import HalfPrecision
from compat.releases.behaviour.ranks import Ranks
from compat.releases.behaviour.restoring import Restoring
from compat.releases.behaviour.summary import Summary
from compat.releases.behaviour.tuning import Tuning
from compat.releases.libraries.pinned import pinned_version
from compat.releases.libraries.torch import torch_behaviour
from compat.releases.libraries.torchmetrics import version_of_its_time

# These can matter only in a call that follows another, or that reads a checkpoint.
_GOING_ON = f"""
    {all_of(CheckpointFiles, Restoring, KeptLoaders, Testing, Prediction)} test_stages prediction_stages
    lightning_optimizer_swallows_resume lightning_optimizer_outlives_fit lightning_optimizer_misses_resume
    saves_plateau_scheduler max_steps_skips_fit stop_outlives_fit resumed_epoch_reloads finished_fit_loads_nothing
    test_asks_for_validation_loader test_asks_for_loader_twice datamodule_is_torn_down metrics_outlive_run
    hparams_style hparams_are_plain_dict saves_datamodule_hparams"""
_LOADING = """
    hparams_passed_as load_hook_precedes_weights hparams_file_adds_on_gpu loading_lost_kwargs
    strips_unpicklable_hparams hparams_cleaning_drops meta_tags_hold_literals"""
_RANKS = f"""
    {all_of(Ranks)} has_strategies digit_text_counts_gpus auto_accelerator_takes_gpus backend_for_several_gpus
    detects_horovod cpu_dp_runs_alone precision_is_text sets_deterministic_algorithms prepares_data_on_every_rank
    datamodule_prepares_on_first_rank sets_distributed_sampler_epoch always_sets_sampler_epoch
    sets_every_sampler_epoch first_epoch"""
_BEFORE_LATE_MOVE = {"configure_optimizers", "on_fit_start", "Callback.on_fit_start"}
_MODULE_CALLBACKS = {"StochasticWeightAveraging", "BaseFinetuning", "ModelPruning", "Finder"}
_MAY_BE_A_LOSS = re.compile(r"ssim|psnr|mse|mae|error|rmsle|dice|s[nd]r|loss|similarity|perceptual|diverg|corr|r2")


def _torch(release: Release, fit: Facts) -> object:
    torch = torch_behaviour(release, fit.torch)
    return (
        torch.series,
        fit.divided_integers and torch.divides_integers_whole,
        fit.code.uses("full") and torch.fills_with_floats,
    )


def _metrics_count(fit: Facts) -> bool:
    may_be_loss = any(_MAY_BE_A_LOSS.search(name.lower()) for name in fit.code.metrics)
    return bool(fit.code.metrics) and (may_be_loss or follows_scores(fit))


def _finds_earlier_files(release: Release, fit: Facts) -> bool:
    """The default callback has a new folder for each run, unless that is chosen before the logger has a version."""
    keeps_folder = release.run_folder_needs == "given_test_tube" or not all(saver.is_default for saver in fit.savers)
    return release.resumes_unasked and keeps_folder


def _moves_late(release: Release, fit: Facts) -> object:
    modes = release.modes_that_move_late
    return modes if fit.asks_for_ranks else "single" in modes


def _unheeded_arguments(release: Release, fit: Facts) -> object:
    unknown = fit.arguments - set(release.signatures["Trainer"].names)
    overriding = release.trainer_reads_environment, release.arguments_override_environment
    return unknown if release.ignores_unknown_trainer_arguments else set(), fit.has_trainer_variables and overriding


ASPECTS = (
    Aspect(
        "how LightningCLI sets the seed and builds the objects", lambda fit: fit.is_built_by_cli, all_of(CommandLine)
    ),
    Aspect("how LightningLite casts, seeds and shuffles", lambda fit: fit.code.mentions("LightningLite"), all_of(Lite)),
    Aspect(
        "the code's own tests of `__version__`",
        lambda fit: fit.code.asks_for_version,
        "",
        lambda release, fit: release.version,
    ),
    Aspect("how the learning rate or the batch size is tuned", lambda fit: fit.is_tuned, all_of(Tuning), everything),
    Aspect(
        "how a fit continues from a checkpoint or an earlier call",
        lambda fit: fit.goes_on and not fit.is_tuned,
        _GOING_ON,
        everything,
    ),
    Aspect(
        "whether a fit resumes automatically from the checkpoints in its folder",
        lambda fit: fit.savers,
        "resumes_unasked run_folder_needs",
        _finds_earlier_files,
    ),
    Aspect(
        "what `load_from_checkpoint` gives the module",
        lambda fit: fit.code.mentions("load_from_checkpoint load_from_metrics load_hparams_from_tags_csv"),
        _LOADING,
    ),
    Aspect("how devices share out the data and the seeds", lambda fit: fit.is_parallel, _RANKS),
    Aspect(
        'whether digits in `gpus`, such as "2", are a number of GPUs or the index of one',
        lambda fit: fit.gives_gpus_as_digits,
        "digit_text_counts_gpus",
    ),
    Aspect(
        'whether `accelerator="auto"` takes the GPUs',
        lambda fit: fit.leaves_devices_to_auto,
        "auto_accelerator_takes_gpus",
    ),
    Aspect(
        "whether the module is on its GPU when a hook first draws random numbers",
        lambda fit: fit.asks_for_gpu and fit.code.drawing_hooks & _BEFORE_LATE_MOVE,
        "modes_that_move_late",
        _moves_late,
    ),
    Aspect(
        "whether a step sees what an earlier step did to the batch on the GPU",
        lambda fit: fit.asks_for_gpu and (fit.optimizers > 1 or fit.reruns_closure),
        "moves_batches_in_place copies_training_batch",
        lambda release, fit: release.moves_batches_in_place and not release.copies_training_batch,
    ),
    Aspect(
        "whether `on_fit_start` comes before the ranks start",
        lambda fit: fit.asks_for_ranks and fit.code.acts_in("on_fit_start"),
        "ranks_follow_fit_start",
    ),
    Aspect(
        "whether `setup` and `on_fit_start` run before the ranks are spawned and seeded",
        lambda fit: fit.asks_for_ranks,
        "spawning_follows_setup reseeding_follows_setup",
    ),
    Aspect(
        "what the ranks keep of a batch sampler's arguments and of a `ddp_comm_hook`",
        lambda fit: fit.asks_for_ranks or "plugins" in fit.arguments,
        "batch_samplers_keep_arguments cpu_ranks_use_communication_hook",
    ),
    Aspect(
        "whether a lone process counts as distributed",
        lambda fit: fit.asks_for_ranks or "plugins" in fit.arguments,
        "lone_cpu_rank_is_distributed lone_plugin_is_distributed lone_sharded_rank_is_distributed",
    ),
    Aspect(
        "how a precision other than 32 bits is done",
        lambda fit: not fit.is_full_precision,
        f"has_native_amp cpu_half_is_bfloat double_steps_leave_float32 {all_of(HalfPrecision)}",
    ),
    Aspect(
        "what weight averaging, fine-tuning or pruning does",
        lambda fit: fit.callbacks & _MODULE_CALLBACKS,
        all_of(ModuleCallbacks),
        everything,
    ),
    Aspect("how the parts that are written for Lightning 2 are run", lambda fit: fit.has_modern_parts, "", everything),
    Aspect(
        "how the model summary runs `example_input_array` through the model",
        lambda fit: fit.has_example_input,
        all_of(Summary),
    ),
    Aspect("how Lightning's metrics are computed", _metrics_count, all_of(Metrics)),
    Aspect(
        "which torchmetrics is imitated, since the project pins none",
        lambda fit: _metrics_count(fit) and fit.imitates_torch and pinned_version("torchmetrics") is None,
        "",
        lambda release, fit: version_of_its_time(release),
    ),
    Aspect("which torch is imitated, since the project pins none", lambda fit: fit.imitates_torch, "", _torch),
    Aspect(
        "how the Trainer's flags are read",
        lambda fit: fit.code.mentions("add_argparse_args from_argparse_args"),
        all_of(Flags),
    ),
    Aspect(
        "which of the Trainer's arguments take effect",
        lambda fit: fit.arguments,
        "ignores_unknown_trainer_arguments trainer_reads_environment arguments_override_environment",
        _unheeded_arguments,
    ),
)
