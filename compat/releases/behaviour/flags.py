"""What `add_argparse_args` and its kin do."""

from __future__ import annotations

from collections.abc import Mapping

from compat.releases.timeline import REMOVED, Removed, before, behaviours, between, changes, layered, since


def _each(types: tuple[type, ...], names: str) -> dict[str, tuple[type, ...]]:
    return dict.fromkeys(names.split(), types)


_FLAG_TYPES: dict[str, dict[str, tuple[type, ...] | Removed]] = {
    "0.4.0": {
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
        "show_progress_bar": (bool,),
        "default_save_path": (str,),
        "num_tpu_cores": (int,),
    },
    "0.7.2": {"show_progress_bar": REMOVED},
    "0.7.4": {"default_save_path": REMOVED},
    "0.7.6": {"profiler": (bool,)},
    "0.8.0": {"num_tpu_cores": REMOVED, "val_check_interval": (int, float), "track_grad_norm": (str, int, float)},
    "0.8.2": {"tpu_cores": (str, int)},
    "1.0.4": {"profiler": (str, bool)},
    "1.1.0": {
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
    "1.3.0": {"profiler": (str,)},
    "1.4.0": {"gradient_clip_val": (int, float)},
    "1.5.0": {"precision": (str, int)},
    "1.9.0": {"deterministic": REMOVED},
}


@behaviours
class Flags:
    """Flags from `add_argparse_args`."""

    #: - True: A flag from `add_argparse_args` converts its value to the type with which the Trainer's argument is
    #:   annotated.
    #: - False: `add_argparse_args` adds a flag for every argument of the Trainer, and each flag gives a string.
    flags_are_typed: bool = since("0.7.2", case="hparams_argparse")
    #: `add_argparse_args` makes a flag for each of these arguments that the Trainer has, from these types in its
    #: annotation.
    flag_types: Mapping[str, tuple[type, ...]] = layered(_FLAG_TYPES, case="trainer_flags_are_those", harmless=True)
    #: `--benchmark false` gives False, where `bool("false")` would give True.
    flags_read_truth_words: bool = since("0.7.4", case="hparams_argparse")
    #: A flag such as `--benchmark` needs no value.
    bool_flags_need_no_value: bool = since("0.7.6", case="switch_is_true_and_unset", harmless=True)
    #: A flag such as `--auto_lr_find` without a value gives True at once, instead of None until `parse_argparser` has
    #: converted it.
    flag_without_value_is_true: bool = since("0.9.1", case="v1_argparse")
    #: `--limit_val_batches 1` means one batch instead of the fraction 1.0.
    flags_keep_counts_whole: bool = since("0.9.0", case="trainer_flags_are_those")
    #: A flag that takes an integer or a bool also accepts words, as in `--fast_dev_run true`.
    count_flags_read_truth_words: bool = since("1.3.0", case="flags_of_1_5_take_words", harmless=True)
    #: These flags give an integer, or a string if the value has a comma.
    device_flags: tuple[str, ...] = changes(
        (), {"0.7.4": ("gpus",), "0.8.2": ("gpus", "tpu_cores")}, case="trainer_flags_are_those"
    )
    #: The default of `--gpus` and `--tpu_cores` is a function object, which the Trainer treats as None.
    device_flags_default_to_function: bool = before("1.2.0", case="v1_argparse", harmless=True)
    #: The flag of an argument that has no default is required.
    flags_without_default_are_required: bool = since("1.7.0", case="v1_data_module_arguments", harmless=True)
    #: `add_argparse_args` adds a group to the parser that it is given, instead of returning a new parser.
    flags_form_a_group: bool = since("1.3.0", case="flags_join_the_given_parser", harmless=True)

    #: `from_argparse_args` passes the whole namespace to a subclass of the Trainer that takes `**kwargs`.
    from_argparse_passes_everything: bool = before("0.8.0", case="has_the_flags_of_its_own")
    #: `from_argparse_args` writes its keywords into the namespace, which is often the module's `hparams`.
    from_argparse_writes_keywords: bool = between("0.7.4", "0.8.0", case="wrote_them_into_the_namespace")
    #: `add_default_args` uses a newer name for each of these flags of 0.4.
    default_flag_names: Mapping[str, str] = layered(
        {
            "0.5.0": {"add_log_row_interval": "row_log_interval", "gradient_clip": "gradient_clip_val"},
            "0.5.3.3": {"max_nb_epochs": "max_epochs", "min_nb_epochs": "min_epochs"},
        },
        case="default_flags_are_those",
        harmless=True,
    )
