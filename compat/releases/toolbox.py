"""How releases differ in the tools beside the loop: command-line flags, the summary and the utilities."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span


@dataclass(frozen=True, kw_only=True)
class Flags:
    """What `add_argparse_args` and its kin do."""

    are_typed: bool  # before, each argument had a flag that gave text
    reads_truth_words: bool  # before, `--benchmark false` was `bool("false")`
    switches_stand_alone: bool  # `--benchmark` needs no value
    lone_switch_is_true: bool  # before, it was None until `parse_argparser` had seen it
    counts_stay_whole: bool  # `--limit_val_batches 1` is one batch, not the share 1.0
    device_flags: tuple[str, ...]  # they take a count or a list
    # `from_argparse_args` hands over the whole namespace, and writes its keywords into it.
    passes_whole_namespace: bool
    keywords_enter_namespace: bool
    device_default_is_a_function: bool
    form_a_group: bool  # they are added to the parser that was given, and not to a copy of it
    counts_may_be_truth_words: bool  # `--fast_dev_run true`
    required_without_default: bool
    types: Mapping[str, tuple[type, ...]]
    default_flag_names: Mapping[str, str]  # of `add_default_args`, by their names in 0.4


@dataclass(frozen=True, kw_only=True)
class Toolbox:
    flags: Flags

    seed_variable: Literal["PYTHONHASHSEED", "PL_GLOBAL_SEED"]
    cleaning_drops: Literal["callables", "unpicklables"]
    settings_reach_datamodule: bool
    # A setting is written wherever it is kept. It is read from the data module, else `hparams`, else the module.
    settings_have_many_holders: bool
    settings_reach_datamodule_hparams: bool
    missing_setting_error: type[Exception]
    # What `reset_seed` made of `workers`: it forgot it, then read the text "0" as true. None is as it was given.
    reseeding_seeds_workers: bool | None
    isolates_gpu_streams: bool
    opens_dataclasses: bool  # when a batch is moved
    logger_name: str
    grad_norm_separator: str

    # Each layer is fed the output of the one before, in whatever mode the model is: dropout draws random
    # numbers, and batch norm learns from the example. Later, the whole model runs once in eval mode.
    summary_chains_layers: bool
    summary_casts_example: bool
    summary_follows_precision: bool  # It runs the example under the Trainer's precision, as a step is run.
    predicts_streams_item_by_item: bool  # A prediction's loader of an iterable data set loses its batch size.
    # Lightning's own clipping took the norm in the default dtype, as a sum of "squares" or as a norm of "norms".
    clipping_norm: str | None
    announces_empty_test: bool  # `on_test_start` comes before the test is found to have no batches.
    grad_norm_total_needs_gradients: bool  # Before, it was 0 without any.
    grad_norm_total_keeps_type: bool  # Before, the total was a float32.
    default_summary_mode: Literal["full", "top"]
    counts_have_decimals: bool
    examples_pass_batch_hooks: bool
    summary_has_totals: bool
    summary_callback_hook: str | None  # None where the loop showed it

    bar_epoch_hook: str  # `on_epoch_start` came to be called in validation too
    bar_has_get_metrics: bool
    profiles_have_stages: bool

    gpu_memory_name: str
    names_memory_extremes: bool
    gpu_usage_logger_is_separate: bool  # it had its own metric names, and read every GPU of the machine
    gpu_stats_follow_row_interval: bool


def _each(types: tuple[type, ...], names: str) -> dict[str, tuple[type, ...]]:
    return dict.fromkeys(names.split(), types)


# The plain types among the Trainer's annotations. An argument that is not here has no flag.
_FLAG_TYPES: tuple[tuple[Span, dict[str, tuple[type, ...]]], ...] = (
    (
        Span(),
        {
            **_each(
                (bool,),
                """logger checkpoint_callback early_stop_callback auto_select_gpus fast_dev_run print_nan_grads
                sync_batchnorm benchmark deterministic reload_dataloaders_every_epoch replace_sampler_ddp
                progress_bar_callback terminate_on_nan prepare_data_per_node automatic_optimization""",
            ),
            **_each(
                (int,),
                """process_position num_nodes num_processes tpu_cores progress_bar_refresh_rate track_grad_norm
                check_val_every_n_epoch accumulate_grad_batches max_epochs min_epochs max_steps min_steps precision
                log_save_interval row_log_interval flush_logs_every_n_steps log_every_n_steps num_sanity_val_steps
                truncated_bptt_steps""",
            ),
            **_each(
                (float,),
                """gradient_clip_val overfit_pct train_percent_check val_percent_check test_percent_check
                val_check_interval""",
            ),
            **_each(
                (str,),
                """default_root_dir log_gpu_memory distributed_backend accelerator weights_summary weights_save_path
                resume_from_checkpoint amp_backend amp_level""",
            ),
            **_each((int, float), "overfit_batches limit_train_batches limit_val_batches limit_test_batches"),
            **_each((str, bool), "auto_lr_find auto_scale_batch_size"),
            "gpus": (str, int),
        },
    ),
    (Span(before="0.7.2"), {"show_progress_bar": (bool,)}),
    (Span(before="0.7.4"), {"default_save_path": (str,)}),
    (Span(before="0.8.0"), {"num_tpu_cores": (int,)}),
    (Span(since="0.7.6"), {"profiler": (bool,)}),
    (Span(since="0.8.0"), {"val_check_interval": (int, float), "track_grad_norm": (str, int, float)}),
    (Span(since="0.8.2"), {"tpu_cores": (str, int)}),
    (Span(since="1.0.4"), {"profiler": (str, bool)}),
    (
        Span(since="1.1.0"),
        {
            **_each(
                (bool,),
                """move_metrics_to_cpu enable_pl_optimizer stochastic_weight_avg enable_checkpointing
                enable_progress_bar enable_model_summary detect_anomaly inference_mode""",
            ),
            **_each((str,), "plugins multiple_trainloader_mode gradient_clip_algorithm max_time strategy"),
            **_each((int,), "ipus reload_dataloaders_every_n_epochs"),
            "fast_dev_run": (int, bool),
            "limit_predict_batches": (int, float),
            "devices": (str, int),
        },
    ),
    (Span(since="1.3.0"), {"profiler": (str,)}),
    (Span(since="1.4.0"), {"gradient_clip_val": (int, float)}),
    (Span(since="1.5.0"), {"precision": (str, int)}),
)
_DEFAULT_FLAG_NAMES = (
    (Span(since="0.5.0"), {"add_log_row_interval": "row_log_interval", "gradient_clip": "gradient_clip_val"}),
    (Span(since="0.5.3.3"), {"max_nb_epochs": "max_epochs", "min_nb_epochs": "min_epochs"}),
)
_SUMMARY_HOOKS = ((Span("1.6.0"), "on_fit_start"), (Span("1.5.0"), "on_pretrain_routine_start"))


def _merged(release: Release, layers: tuple[tuple[Span, dict[str, Any]], ...]) -> dict[str, Any]:
    return {name: value for span, layer in layers if release in span for name, value in layer.items()}


_CLIPPING_NORMS = (
    (Span("0.7.0", "0.9.0"), "squares"),
    (Span("0.9.0", "1.0.7"), "norms"),
    (Span("1.2.0", "1.4.0"), "norms"),
)


@cache
def toolbox_of(release: Release) -> Toolbox:
    def since(version: str) -> bool:
        return release in Span(since=version)

    flags = Flags(
        are_typed=since("0.7.2"),
        reads_truth_words=since("0.7.4"),
        switches_stand_alone=since("0.7.6"),
        lone_switch_is_true=since("0.9.1"),
        counts_stay_whole=since("0.9.0"),
        device_flags=("gpus", "tpu_cores") if since("0.8.2") else ("gpus",) if since("0.7.4") else (),
        passes_whole_namespace=not since("0.8.0"),
        keywords_enter_namespace=release in Span("0.7.4", "0.8.0"),
        device_default_is_a_function=not since("1.2.0"),
        form_a_group=since("1.3.0"),
        counts_may_be_truth_words=since("1.3.0"),
        required_without_default=since("1.7.0"),
        types=_merged(release, _FLAG_TYPES),
        default_flag_names=_merged(release, _DEFAULT_FLAG_NAMES),
    )
    return Toolbox(
        flags=flags,
        seed_variable="PL_GLOBAL_SEED" if since("0.9.1") else "PYTHONHASHSEED",
        cleaning_drops="unpicklables" if since("0.9.1") else "callables",
        settings_reach_datamodule=since("0.9.1"),
        settings_have_many_holders=since("1.1.0"),
        settings_reach_datamodule_hparams=since("1.7.0"),
        missing_setting_error=AttributeError if since("1.2.0") else ValueError,
        reseeding_seeds_workers=release in Span("1.3.6") if release in Span("1.3.0", "1.5.0") else None,
        isolates_gpu_streams=since("1.8.0"),
        opens_dataclasses=since("1.4.0"),
        logger_name="pytorch_lightning" if since("1.1.7") else "lightning",
        grad_norm_separator="/" if since("1.5.0") else "_",
        summary_chains_layers=not since("0.8.0"),
        summary_follows_precision=release in Span(since="1.5.7"),
        predicts_streams_item_by_item=release in Span("1.5.0", "1.5.9"),
        clipping_norm=next((kind for span, kind in _CLIPPING_NORMS if release in span), None),
        announces_empty_test=release in Span("0.8.0", "0.9.1"),
        grad_norm_total_needs_gradients=release in Span(since="1.5.0"),
        grad_norm_total_keeps_type=release in Span(since="1.7.1"),
        summary_casts_example=release in Span("0.8.0", "0.8.5"),
        default_summary_mode="top" if since("0.8.0") else "full",
        counts_have_decimals=since("1.0.8"),
        examples_pass_batch_hooks=since("1.2.0"),
        summary_has_totals=since("1.1.0"),
        summary_callback_hook=next((hook for span, hook in _SUMMARY_HOOKS if release in span), None),
        bar_epoch_hook="on_train_epoch_start" if since("1.2.0") else "on_epoch_start",
        bar_has_get_metrics=since("1.5.0"),
        profiles_have_stages=since("1.3.0"),
        gpu_memory_name="gpu_id: {}/memory.used (MB)" if since("0.10.0") else "gpu_{}",
        names_memory_extremes=since("0.7.2"),
        gpu_usage_logger_is_separate=not since("0.10.0"),
        gpu_stats_follow_row_interval=since("1.0.4"),
    )
