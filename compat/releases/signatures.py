"""The order and defaults of parameters, for the public functions in which releases differ."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Signature:
    """`names` is the positional order. `defaults` may hold further names, accepted by keyword alone."""

    names: tuple[str, ...]
    defaults: Mapping[str, Any]

    def changed(self, names: str | None = None, /, **defaults: Any) -> Signature:
        return Signature(self.names if names is None else tuple(names.split()), {**self.defaults, **defaults})

    def swapped(self, old: str, new: str, /, **defaults: Any) -> Signature:
        """With the run of names `old` replaced by the run `new`."""
        before, found, after = f" {' '.join(self.names)} ".partition(f" {old} ")
        if not found:
            raise LookupError(old)
        return self.changed(f"{before} {new} {after}", **defaults)


def _each(default: Any, names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), default)


_TRAINER_DEFAULTS = {
    **_each(
        None,
        """experiment early_stop_callback checkpoint_callback callbacks default_root_dir default_save_path gpus
        tpu_cores num_tpu_cores max_steps min_steps distributed_backend accelerator weights_save_path profiler
        truncated_bptt_steps resume_from_checkpoint add_row_log_interval cluster_environment plugins""",
    ),
    **_each(
        False,
        """logger log_gpu_memory fast_dev_run use_amp print_nan_grads auto_select_gpus sync_batchnorm benchmark
        deterministic reload_dataloaders_every_epoch auto_lr_find terminate_on_nan auto_scale_batch_size""",
    ),
    **_each(
        True,
        """show_progress_bar print_weights_summary progress_bar_callback replace_sampler_ddp prepare_data_per_node
        automatic_optimization""",
    ),
    **_each(0, "gradient_clip gradient_clip_val process_position"),
    **_each(0.0, "overfit_pct overfit_batches"),
    **_each(
        1,
        """nb_gpu_nodes num_nodes num_processes check_val_every_n_epoch accumulate_grad_batches min_nb_epochs
        min_epochs progress_bar_refresh_rate""",
    ),
    **_each(
        1.0,
        """train_percent_check val_percent_check test_percent_check limit_train_batches limit_val_batches
        limit_test_batches val_check_interval""",
    ),
    **_each(5, "nb_sanity_val_steps num_sanity_val_steps"),
    **_each(10, "add_log_row_interval row_log_interval log_every_n_steps"),
    **_each(100, "log_save_interval flush_logs_every_n_steps"),
    **_each(1000, "max_nb_epochs max_epochs"),
    "track_grad_norm": -1,
    "precision": 32,
    "weights_summary": "full",
    "amp_level": "O2",
    "amp_backend": "native",
}

_TRAINER_0_4 = Signature((), _TRAINER_DEFAULTS).changed("""
    experiment early_stop_callback checkpoint_callback gradient_clip process_position nb_gpu_nodes gpus log_gpu_memory
    show_progress_bar overfit_pct track_grad_norm check_val_every_n_epoch fast_dev_run accumulate_grad_batches
    max_nb_epochs min_nb_epochs train_percent_check val_percent_check test_percent_check val_check_interval
    log_save_interval add_log_row_interval distributed_backend use_amp print_nan_grads print_weights_summary
    weights_save_path amp_level nb_sanity_val_steps""")
_TRAINER_0_4_8 = (
    _TRAINER_0_4.swapped("process_position", "cluster process_position current_gpu_name")
    .swapped("log_gpu_memory", "")
    .swapped("weights_save_path", "")
    .changed(cluster=None, current_gpu_name=0, distributed_backend="dp")
)
_TRAINER_0_4_6 = _TRAINER_0_4_8.swapped("show_progress_bar", "progress_bar", progress_bar=True, val_check_interval=0.95)
_TRAINER_0_5_0 = _TRAINER_0_4.swapped("gradient_clip", "gradient_clip_val").swapped(
    "add_log_row_interval", "row_log_interval"
)
_TRAINER_0_5_1 = _TRAINER_0_5_0.swapped(
    "experiment early_stop_callback checkpoint_callback",
    "logger checkpoint_callback early_stop_callback default_save_path",
).changed(logger=True, checkpoint_callback=True, log_gpu_memory=None)
_TRAINER_0_5_2 = _TRAINER_0_5_1.swapped("print_weights_summary", "weights_summary", amp_level="O1")
_TRAINER_0_5_3 = (
    _TRAINER_0_5_2.swapped("gradient_clip_val", "gradient_clip_val gradient_clip", gradient_clip=None)
    .swapped("row_log_interval", "row_log_interval add_row_log_interval")
    .swapped("nb_sanity_val_steps", "nb_sanity_val_steps truncated_bptt_steps", early_stop_callback=True)
)
_TRAINER_0_6 = (
    _TRAINER_0_5_3.swapped("gpus", "num_nodes gpus")
    .swapped("min_nb_epochs", "min_nb_epochs max_epochs min_epochs")
    .swapped("truncated_bptt_steps", "num_sanity_val_steps truncated_bptt_steps resume_from_checkpoint")
    .changed(**_each(None, "nb_gpu_nodes max_nb_epochs min_nb_epochs nb_sanity_val_steps"))
)
_TRAINER_0_7_1 = (
    _TRAINER_0_6.swapped(
        "early_stop_callback", "early_stop_callback callbacks", early_stop_callback=False, callbacks=[]
    )
    .swapped("gpus", "gpus num_tpu_cores")
    .swapped("show_progress_bar", "show_progress_bar progress_bar_refresh_rate", progress_bar_refresh_rate=50)
    .swapped("min_epochs", "min_epochs max_steps min_steps")
    .swapped("use_amp", "use_amp precision")
    .swapped("resume_from_checkpoint", "resume_from_checkpoint profiler benchmark reload_dataloaders_every_epoch")
)
_TRAINER_0_7_3 = _TRAINER_0_7_1.changed(
    """logger checkpoint_callback early_stop_callback callbacks default_save_path gradient_clip_val process_position
    num_nodes gpus num_tpu_cores log_gpu_memory progress_bar_refresh_rate overfit_pct track_grad_norm
    check_val_every_n_epoch fast_dev_run accumulate_grad_batches max_epochs min_epochs max_steps min_steps
    train_percent_check val_percent_check test_percent_check val_check_interval log_save_interval row_log_interval
    add_row_log_interval distributed_backend precision print_nan_grads weights_summary weights_save_path amp_level
    num_sanity_val_steps truncated_bptt_steps resume_from_checkpoint profiler benchmark reload_dataloaders_every_epoch
    gradient_clip nb_gpu_nodes max_nb_epochs min_nb_epochs use_amp show_progress_bar nb_sanity_val_steps""",
    progress_bar_refresh_rate=1,
    use_amp=None,
    show_progress_bar=None,
    terminate_on_nan=True,  # not yet an argument, but always done
)
_TRAINER_0_7_5 = (
    _TRAINER_0_7_3.swapped("default_save_path", "default_root_dir", callbacks=None)
    .swapped("gpus", "num_processes gpus auto_select_gpus")
    .swapped("amp_level", "")
    .swapped(
        "gradient_clip",
        "auto_lr_find replace_sampler_ddp progress_bar_callback amp_level default_save_path gradient_clip",
    )
    .swapped("nb_sanity_val_steps", "nb_sanity_val_steps terminate_on_nan", terminate_on_nan=False)
)
_TRAINER_0_7_6 = (
    _TRAINER_0_7_5.swapped("terminate_on_nan", "", num_sanity_val_steps=2)
    .swapped("benchmark", "benchmark deterministic")
    .swapped("amp_level", "terminate_on_nan auto_scale_batch_size amp_level")
)
_SHARES = "val_percent_check test_percent_check train_percent_check"
_TRAINER_0_8_1 = (
    _TRAINER_0_7_6.swapped("num_tpu_cores", "tpu_cores")
    .swapped("overfit_pct", "overfit_batches")
    .swapped(
        "train_percent_check val_percent_check test_percent_check",
        "limit_train_batches limit_val_batches limit_test_batches",
    )
    .swapped("add_row_log_interval", "", row_log_interval=50, log_every_n_steps=50)
    .swapped("progress_bar_callback", "")
    .swapped(
        "amp_level default_save_path gradient_clip nb_gpu_nodes max_nb_epochs min_nb_epochs",
        "prepare_data_per_node amp_level num_tpu_cores",
    )
    .swapped("nb_sanity_val_steps", f"{_SHARES} overfit_pct", **_each(None, f"{_SHARES} overfit_pct"))
    .changed(weights_summary="top")
)
_TRAINER_0_8_3 = _TRAINER_0_8_1.changed(amp_level="O2")
_TRAINER_0_9 = _TRAINER_0_8_3.swapped("precision print_nan_grads", "sync_batchnorm precision").swapped(
    "amp_level num_tpu_cores use_amp show_progress_bar", "amp_backend amp_level"
)
_TRAINER_0_10 = (
    _TRAINER_0_9.swapped("log_save_interval row_log_interval", "flush_logs_every_n_steps log_every_n_steps")
    .swapped("amp_backend", "cluster_environment amp_backend")
    .swapped(f"{_SHARES} overfit_pct", "overfit_pct log_save_interval row_log_interval")
    .changed(log_save_interval=None, row_log_interval=None)
)
_TRAINER_1_0 = (
    _TRAINER_0_10.swapped("early_stop_callback", "")
    .swapped("distributed_backend", "accelerator")
    .swapped("cluster_environment", "plugins")
    .swapped("overfit_pct log_save_interval row_log_interval", "distributed_backend automatic_optimization")
)

_CHECKPOINT_0_4 = Signature((), {"monitor": "val_loss", "verbose": False, "save_best_only": False}).changed(
    "filepath monitor verbose save_best_only save_weights_only mode period prefix", save_top_k=1, save_last=False
)
_CHECKPOINT_0_6 = _CHECKPOINT_0_4.swapped("save_best_only", "save_top_k", save_best_only=None)
_CHECKPOINT_0_8 = _CHECKPOINT_0_6.swapped("save_top_k", "save_last save_top_k")
_CHECKPOINT_0_10 = _CHECKPOINT_0_8.changed(**_each(None, "monitor save_last save_top_k"))

_STOPPING_0_4 = Signature((), {"monitor": "val_loss"}).changed("monitor min_delta patience verbose mode", patience=0)
_STOPPING_0_7_1 = _STOPPING_0_4.swapped("mode", "mode strict")
_STOPPING_0_7_5 = _STOPPING_0_7_1.changed(patience=3)

_BOARD_0_6 = Signature(("save_dir", "name", "version"), {"log_graph": False, "default_hp_metric": False})
_BOARD_0_9 = _BOARD_0_6.swapped("version", "version log_graph", log_graph=True)
_BOARD_0_10 = _BOARD_0_9.swapped("log_graph", "log_graph default_hp_metric", log_graph=False, default_hp_metric=True)

_STEP_0_4 = Signature(("epoch", "batch_idx", "optimizer", "optimizer_idx"), {})
_STEP_0_5 = _STEP_0_4.swapped("optimizer_idx", "optimizer_idx second_order_closure")
_STEP_0_8 = _STEP_0_5.swapped("second_order_closure", "second_order_closure on_tpu using_native_amp using_lbfgs")

# The records that changed a signature.
_CHANGES: dict[str, dict[str, Signature]] = {
    "0.4.6": {
        "Trainer": _TRAINER_0_4_6,
        "ModelCheckpoint": _CHECKPOINT_0_4,
        "EarlyStopping": _STOPPING_0_4,
        "TensorBoardLogger": _BOARD_0_6,
        "optimizer_step": _STEP_0_4,
        "backward": Signature(("use_amp", "loss", "optimizer"), {}),
        "load_from_metrics": Signature(("weights_path", "tags_csv", "on_gpu"), {}),
        "load_from_checkpoint": Signature(("checkpoint_path", "map_location", "tags_csv"), {}),
    },
    "0.4.8": {"Trainer": _TRAINER_0_4_8},
    "0.4.9": {"Trainer": _TRAINER_0_4},
    "0.5.0": {"Trainer": _TRAINER_0_5_0},
    "0.5.1.3": {"Trainer": _TRAINER_0_5_1, "optimizer_step": _STEP_0_5},
    "0.5.2.1": {"Trainer": _TRAINER_0_5_2},
    "0.5.3.2": {"Trainer": _TRAINER_0_5_3, "ModelCheckpoint": _CHECKPOINT_0_4.changed(save_best_only=True)},
    "0.6.0": {
        "Trainer": _TRAINER_0_6,
        "ModelCheckpoint": _CHECKPOINT_0_6,
        "load_from_metrics": Signature(("weights_path", "tags_csv", "map_location"), {}),
    },
    "0.7.1": {
        "Trainer": _TRAINER_0_7_1,
        "EarlyStopping": _STOPPING_0_7_1,
        "backward": Signature(("trainer", "loss", "optimizer", "optimizer_idx"), {}),
    },
    "0.7.3": {"Trainer": _TRAINER_0_7_3},
    "0.7.5": {"Trainer": _TRAINER_0_7_5, "EarlyStopping": _STOPPING_0_7_5},
    "0.7.6": {
        "Trainer": _TRAINER_0_7_6,
        "load_from_checkpoint": Signature(("checkpoint_path",), {}),  # the rest go to the constructor
    },
    "0.8.1": {"Trainer": _TRAINER_0_8_1, "ModelCheckpoint": _CHECKPOINT_0_8},
    "0.8.3": {"Trainer": _TRAINER_0_8_3, "optimizer_step": _STEP_0_8},
    "0.9.0": {"Trainer": _TRAINER_0_9, "TensorBoardLogger": _BOARD_0_9},
    "0.10.0": {
        "Trainer": _TRAINER_0_10,
        "ModelCheckpoint": _CHECKPOINT_0_10,
        "EarlyStopping": _STOPPING_0_7_5.changed(monitor="early_stop_on"),
        "TensorBoardLogger": _BOARD_0_10,
        "load_from_checkpoint": Signature(("checkpoint_path", "map_location", "hparams_file", "strict"), {}),
    },
    "1.0.1": {"Trainer": _TRAINER_1_0, "backward": Signature(("loss", "optimizer", "optimizer_idx"), {})},
    "1.0.4": {
        "ModelCheckpoint": _CHECKPOINT_0_10.swapped("prefix", "prefix dirpath filename"),
        "optimizer_step": _STEP_0_8.swapped("second_order_closure", "optimizer_closure"),
    },
}


def _accumulated() -> dict[str, dict[str, Signature]]:
    current: dict[str, Signature] = {}
    return {version: (current := current | changes) for version, changes in _CHANGES.items()}


SIGNATURES = _accumulated()
