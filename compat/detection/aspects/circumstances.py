"""The aspects of what surrounds the loop: earlier calls, hardware, other libraries and the command line."""

from __future__ import annotations

import re

from compat.detection.aspects.aspect import EVERYTHING, Aspect
from compat.detection.aspects.facts import Facts
from compat.detection.aspects.monitors import follows_scores
from compat.releases import Release
from compat.releases.libraries.pinned import pinned_version
from compat.releases.libraries.torch import torch_behaviour
from compat.releases.libraries.torchmetrics import version_of_its_time

# These can matter only in a call that follows another, or that reads a checkpoint.
_GOING_ON = """
    saves_plateau_scheduler
    CheckpointFiles lightning_optimizer_swallows_resume lightning_optimizer_outlives_fit
    lightning_optimizer_misses_resume max_steps_skips_fit
    stop_outlives_fit resumed_epoch_reloads finished_fit_loads_nothing second_fit_keeps_loaders keeps_test_loaders
    test_asks_for_validation_loader
    new_loaders_reset_cached_ones reloading_fit_keeps_loader each_fit_loads_validation test_asks_for_loader_twice
    test_falls_back_on_validation_end test_loads_best_checkpoint test_rebuilds_module test_restores_checkpoint
    test_refuses_without_best_checkpoint test_stages prediction_stages prediction_loads_best_checkpoint
    datamodule_is_torn_down state_holds_ranking state_names_own_file ranking_needs_same_folder state_key_holds_timing
    metrics_outlive_run last_file_comes_first next_epoch_needs_second_batch"""
_TUNING = "Tuning settings_reach_datamodule settings_have_many_holders settings_reach_datamodule_hparams"
_CHANGING_THE_MODULE = """
    prepares_module_at averaging_has_one_rate averaging_uses_given_function averaging_closes_last_window
    averaging_is_resumable averaging_zeroes_momentum epoch_count_leads_at_end finetuning_skips_parents
    finetuning_freezes_statistics finetuning_resumes_after_start"""
_RANKS = """
    Hardware prepares_data_on_every_rank datamodule_prepares_on_first_rank stopping_needs_every_rank
    sets_distributed_sampler_epoch always_sets_sampler_epoch sets_every_sampler_epoch first_epoch"""
_SUMMARY = """
    summary_chains_layers summary_casts_example examples_pass_batch_hooks summary_callback_hook
    summary_follows_precision"""
_SUCH_CALLBACKS = {"StochasticWeightAveraging", "BaseFinetuning", "ModelPruning", "Finder"}
_MAY_BE_A_LOSS = re.compile(r"ssim|psnr|mse|mae|error|rmsle|dice|s[nd]r|loss|similarity|perceptual|diverg|corr|r2")


def _torch(h: Release, f: Facts) -> object:
    habits = torch_behaviour(h, f.torch)
    return (
        habits.series,
        f.divided_integers and habits.divides_integers_whole,
        f.code.uses("full") and habits.fills_with_floats,
    )


def _metrics_count(f: Facts) -> bool:
    may_be_loss = any(_MAY_BE_A_LOSS.search(name.lower()) for name in f.code.metrics)
    return bool(f.code.metrics) and (may_be_loss or follows_scores(f))


def _flags(h: Release, f: Facts) -> object:
    return h.flags_are_typed, h.flags_read_truth_words, f.training.is_limited and h.counts_stay_whole


ASPECTS = (
    Aspect("the code's own tests of `__version__`", lambda f: f.code.asks_for_version, "", lambda h, f: h.version),
    Aspect("how the learning rate or the batch size is tuned", lambda f: f.is_tuned, f"{_TUNING} {EVERYTHING}"),
    Aspect(
        "how a fit goes on from a checkpoint or an earlier call",
        lambda f: f.goes_on and not f.is_tuned,
        f"{_GOING_ON} {EVERYTHING}",
    ),
    Aspect(
        "whether a fit resumes unasked from the checkpoints in its folder",
        lambda f: f.savers and not all(saver.is_default for saver in f.savers),
        "resumes_unasked",
    ),
    Aspect(
        "what `load_from_checkpoint` gives the module",
        lambda f: f.code.mentions("load_from_checkpoint"),
        "hparams_passed_as load_hook_precedes_weights hparams_file_adds_on_gpu lost_open_keywords",
    ),
    Aspect("how devices share out the data and the seeds", lambda f: f.is_parallel, _RANKS),
    Aspect(
        "whether a lone process counts as distributed",
        lambda f: f.asks_for_ranks or "plugins" in f.arguments,
        "lone_cpu_rank_is_distributed lone_plugin_is_distributed",
    ),
    Aspect(
        "how a precision other than 32 bits is done",
        lambda f: not f.is_full_precision,
        "has_native_amp cpu_half_is_bfloat double_steps_leave_float32",
    ),
    Aspect(
        "what weight averaging, fine-tuning or pruning does",
        lambda f: f.callbacks & _SUCH_CALLBACKS,
        f"{_CHANGING_THE_MODULE} {EVERYTHING}",
    ),
    Aspect("how the parts that are written for Lightning 2 are run", lambda f: f.has_modern_parts, EVERYTHING),
    Aspect("how the summary runs `example_input_array` through the model", lambda f: f.has_example_input, _SUMMARY),
    Aspect("how Lightning's metrics are computed", _metrics_count, "Metrics"),
    Aspect(
        "which torchmetrics is imitated, since the project pins none",
        lambda f: _metrics_count(f) and f.imitates_torch and pinned_version("torchmetrics") is None,
        "",
        lambda h, f: version_of_its_time(h),
    ),
    Aspect("which torch is imitated, since the project pins none", lambda f: f.imitates_torch, "", _torch),
    Aspect("how the Trainer's flags are read", lambda f: f.code.mentions("add_argparse_args"), "Flags", _flags),
    Aspect(
        "which of the Trainer's arguments are heeded",
        lambda f: f.arguments,
        "ignores_unknown_trainer_arguments trainer_reads_environment arguments_override_environment",
        lambda h, f: (
            f.arguments - set(h.signatures["Trainer"].names) if h.ignores_unknown_trainer_arguments else set(),
            f.has_trainer_variables and (h.trainer_reads_environment, h.arguments_override_environment),
        ),
    ),
)
