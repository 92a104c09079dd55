"""When each part of the API was there, beyond what the tables of names, hooks and signatures say."""

from __future__ import annotations

from compat.releases.lookup import Span


def _table(*rows: tuple[str | None, str | None, str]) -> dict[str, Span]:
    return {name: Span(since, before) for since, before, names in rows for name in names.split()}


# `self.x` in a LightningModule, unless the project defines it.
MODULE_ATTRIBUTES = _table(
    ("0.7.6", None, "device"),
    ("0.8.0", None, "save_hyperparameters global_rank"),
    ("0.10.0", None, "log log_dict"),
    ("1.0.0", None, "manual_backward"),
)
TRAINER_ATTRIBUTES = _table(
    (None, "0.10.0", "proc_rank"),
    ("0.5.0", "0.9.0", "training_tqdm_dict"),
    ("0.7.0", None, "add_argparse_args from_argparse_args"),
    ("0.7.4", None, "progress_bar_dict"),
    ("0.7.4", "0.10.0", "lr_find"),
    ("0.7.6", "0.10.0", "scale_batch_size"),
    ("0.8.0", None, "global_rank is_global_zero"),
    ("0.9.0", None, "datamodule"),
    ("0.10.0", None, "tune tuner"),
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
    ("0.7.4", None, "get_progress_bar_dict"),
    ("0.8.0", None, "transfer_batch_to_device"),
)
OPTIMIZER_STEP_PARAMETERS = _table(("0.8.2", None, "on_tpu using_native_amp using_lbfgs"))
OUTPUT_KEYS = _table((None, "0.5.0", "prog"), ("0.5.0", "0.5.1", "progress"), ("0.5.1", None, "log progress_bar"))

# As `function:keyword`. These come ahead of the signatures, which know only the last release of a series.
KEYWORDS = _table(
    (None, "0.4.7", "Trainer:progress_bar"),
    (None, "0.4.9", "Trainer:cluster Trainer:current_gpu_name"),
    (None, "0.5.1", "Trainer:experiment"),
    (None, "0.5.2", "Trainer:print_weights_summary"),
    ("0.5.1", None, "Trainer:logger"),
    ("0.7.0", None, "fit:train_dataloader fit:val_dataloaders"),
    ("0.7.0", "0.7.4", "fit:test_dataloaders"),
    ("0.7.4", None, "test:test_dataloaders"),
    ("0.8.0", None, "test:ckpt_path"),
    ("0.9.0", None, "fit:datamodule test:datamodule"),
    ("1.0.4", None, "ModelCheckpoint:dirpath ModelCheckpoint:filename"),
)

# Spellings that went on working for a while, with the releases in which people still wrote them.
IN_FASHION = _table(
    (None, "0.5.0", "tng_dataloader gradient_clip add_log_row_interval"),
    (None, "0.6.0", "max_nb_epochs min_nb_epochs nb_gpu_nodes nb_sanity_val_steps"),
    (None, "0.7.0", "data_loader logging validation_end test_end training_end use_amp"),
    (None, "0.7.2", "default_save_path show_progress_bar"),
    (None, "0.7.4", "get_tqdm_dict"),
    (None, "0.8.0", "train_percent_check val_percent_check test_percent_check overfit_pct num_tpu_cores proc_rank"),
    (None, "0.10.0", "row_log_interval log_save_interval early_stop_callback"),
)
