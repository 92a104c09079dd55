"""When each part of the API was there, beyond what the tables of names, hooks and signatures say."""

from __future__ import annotations

from compat.releases.release import Release
from compat.releases.timeline import timelines
from compat.releases.versions import Span


def _table(*rows: tuple[str | None, str | None, str]) -> dict[str, Span]:
    return {name: Span(since, before) for since, before, names in rows for name in names.split()}


def _start_of(behaviour: str) -> str:
    """The version in which it first changed."""
    return timelines(Release)[behaviour].versions[0]


# `self.x` in a LightningModule, unless the project defines it.
MODULE_ATTRIBUTES = _table(
    ("0.7.6", None, "device"),
    ("0.8.0", None, "save_hyperparameters global_rank"),
    (_start_of("has_self_log"), None, "log log_dict"),
    ("1.0.0", None, "manual_backward"),
    ("1.1.0", None, "all_gather untoggle_optimizer"),
    ("1.3.0", None, "lr_schedulers"),
    ("1.5.0", None, "clip_gradients"),
    ("1.6.0", None, "loggers"),
    (None, "1.2.0", "use_dp use_ddp use_ddp2 use_tpu"),
)
TRAINER_ATTRIBUTES = _table(
    (None, "0.10.0", "proc_rank"),
    ("0.5.0", "0.9.0", "training_tqdm_dict"),
    ("0.7.0", None, "add_argparse_args from_argparse_args"),
    ("0.7.4", "1.7.0", "progress_bar_dict"),
    ("0.7.4", "0.10.0", "lr_find"),
    ("0.7.6", "0.10.0", "scale_batch_size"),
    ("0.8.0", None, "global_rank is_global_zero"),
    (_start_of("has_data_modules"), None, "datamodule"),
    ("0.10.0", None, "tune tuner"),
    ("1.1.0", None, "log_dir"),
    ("1.2.0", None, "predict lightning_module training_type_plugin"),
    (_start_of("has_validate"), None, "validate"),
    ("1.3.0", None, "sanity_checking"),
    ("1.4.0", None, "fit_loop is_last_batch"),
    ("1.6.0", None, "strategy loggers num_devices device_ids estimated_stepping_batches lr_scheduler_configs"),
    (None, "1.4.0", "use_dp use_ddp use_ddp2 on_gpu batch_idx total_batch_idx get_model accelerator_backend"),
    (None, "1.5.0", "running_sanity_check"),
    (None, "1.8.0", "lr_schedulers num_processes data_parallel_device_ids"),
)
ASSIGNED_IN_MODULE = _table(
    (None, _start_of("hparams_can_be_assigned"), "hparams"), ("1.2.0", None, "automatic_optimization")
)
# On any object: these names are Lightning's alone.
DISTINCT_ATTRIBUTES = _table(
    (None, "0.9.0", "load_from_metrics"),
    ("0.5.3", None, "load_from_checkpoint"),
)
MODULE_METHODS = _table(
    (None, "0.10.0", "tng_dataloader"),
    ("0.5.0", None, "train_dataloader"),
    ("0.5.3", None, "tbptt_split_batch configure_ddp init_ddp_connection"),
    ("0.7.0", "1.0.0", "get_tqdm_dict"),
    ("0.7.0", None, "training_epoch_end"),
    ("0.7.4", "1.7.0", "get_progress_bar_dict"),
    ("0.8.0", None, "transfer_batch_to_device"),
    ("0.4.0", None, "predict"),  # 1.2 called it, but far more often it is the project's own
)
# These took an override with or without their last argument.
LENIENT_HOOKS = _table(
    ("1.3.0", "1.5.0", "on_train_epoch_end"), ("1.5.0", "1.7.0", "on_train_batch_start on_train_batch_end")
)
OPTIMIZER_STEP_PARAMETERS = _table(("0.8.2", None, "on_tpu using_native_amp using_lbfgs"))
OUTPUT_KEYS = _table((None, "0.5.0", "prog"), ("0.5.0", "0.5.1", "progress"), ("0.5.1", None, "log progress_bar"))

# As `function:keyword`. These come ahead of the signatures, which also take the names of earlier releases.
KEYWORDS = _table(
    (None, "0.4.7", "Trainer:progress_bar"),
    (None, "0.4.9", "Trainer:cluster Trainer:current_gpu_name"),
    (None, "0.5.1", "Trainer:experiment"),
    (None, "0.5.2", "Trainer:print_weights_summary"),
    ("0.5.1", None, "Trainer:logger"),
    ("0.7.0", "1.6.0", "fit:train_dataloader"),
    ("0.7.0", None, "fit:val_dataloaders"),
    ("0.7.0", "0.7.4", "fit:test_dataloaders"),
    ("0.7.4", "1.6.0", "test:test_dataloaders"),
    ("0.8.0", None, "test:ckpt_path"),
    (_start_of("has_data_modules"), None, "fit:datamodule test:datamodule"),
    ("1.0.4", None, "ModelCheckpoint:dirpath ModelCheckpoint:filename"),
    ("1.3.0", None, "seed_everything:workers save_hyperparameters:ignore log:add_dataloader_idx"),
    ("1.4.0", None, "fit:train_dataloaders test:dataloaders validate:dataloaders predict:ckpt_path"),
    ("1.4.0", None, "save_hyperparameters:logger log:batch_size log:rank_zero_only"),
    ("1.5.0", None, "fit:ckpt_path log_dict:batch_size"),
    ("0.10.0", "1.6.0", "log:sync_dist_op log_dict:sync_dist_op"),
)
# As `keyword=value`, for the Trainer.
VALUES = _table(
    ("0.10.0", "1.8.0", "accelerator=ddp accelerator=dp accelerator=ddp_spawn"),
    ("1.4.0", None, "accelerator=gpu accelerator=cpu accelerator=auto"),
    ("1.7.0", None, "accelerator=cuda accelerator=mps"),
    ("1.5.0", None, "precision=bf16"),
    ("2.0.0", None, "precision=16-mixed precision=bf16-mixed precision=32-true strategy=auto"),
    ("2.0.0", None, "strategy=ddp_find_unused_parameters_true"),
)

RETURNED_METRICS = "returned_metrics"  # in a `log` dict, or by the end of an epoch
# Spellings that went on working for a while, with the releases in which people still wrote them.
IN_FASHION = _table(
    (None, "0.5.0", "tng_dataloader gradient_clip add_log_row_interval"),
    (None, "0.6.0", "max_nb_epochs min_nb_epochs nb_gpu_nodes nb_sanity_val_steps"),
    (None, "0.7.0", "data_loader logging validation_end test_end training_end use_amp"),
    (None, "0.7.2", "default_save_path show_progress_bar"),
    (None, "0.7.4", "get_tqdm_dict"),
    (None, "0.8.0", "train_percent_check val_percent_check test_percent_check overfit_pct num_tpu_cores proc_rank"),
    (None, "0.10.0", "row_log_interval log_save_interval early_stop_callback"),
    (None, "1.1.0", f"{RETURNED_METRICS} filepath distributed_backend"),
    (None, "1.3.0", "metrics"),
    (None, "1.5.0", "accelerator=ddp accelerator=dp accelerator=ddp_spawn test_dataloaders"),
    (None, "1.6.0", "progress_bar_refresh_rate weights_summary checkpoint_callback DDPPlugin"),
    (None, "1.7.0", "gpus"),
)
