"""The Trainer's arguments. Each release also takes, by keyword, those of the ones before it."""

from __future__ import annotations

from compat.releases.signatures.signature import Signature, each

_TRAINER_DEFAULTS = {
    **each(
        None,
        """experiment early_stop_callback checkpoint_callback callbacks default_root_dir default_save_path gpus
        tpu_cores num_tpu_cores max_steps min_steps distributed_backend accelerator weights_save_path profiler
        truncated_bptt_steps resume_from_checkpoint add_row_log_interval cluster_environment plugins""",
    ),
    **each(
        False,
        """logger log_gpu_memory fast_dev_run use_amp print_nan_grads auto_select_gpus sync_batchnorm benchmark
        deterministic reload_dataloaders_every_epoch auto_lr_find terminate_on_nan auto_scale_batch_size""",
    ),
    **each(
        True,
        """show_progress_bar print_weights_summary progress_bar_callback replace_sampler_ddp prepare_data_per_node
        automatic_optimization""",
    ),
    **each(0, "gradient_clip gradient_clip_val process_position"),
    **each(0.0, "overfit_pct overfit_batches"),
    **each(
        1,
        """nb_gpu_nodes num_nodes num_processes check_val_every_n_epoch accumulate_grad_batches min_nb_epochs
        min_epochs progress_bar_refresh_rate""",
    ),
    **each(
        1.0,
        """train_percent_check val_percent_check test_percent_check limit_train_batches limit_val_batches
        limit_test_batches val_check_interval""",
    ),
    **each(5, "nb_sanity_val_steps num_sanity_val_steps"),
    **each(10, "add_log_row_interval row_log_interval log_every_n_steps"),
    **each(100, "log_save_interval flush_logs_every_n_steps"),
    **each(1000, "max_nb_epochs max_epochs"),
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
    .changed(**each(None, "nb_gpu_nodes max_nb_epochs min_nb_epochs nb_sanity_val_steps"))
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
    .swapped("nb_sanity_val_steps", f"{_SHARES} overfit_pct", **each(None, f"{_SHARES} overfit_pct"))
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


_TRAINER_1_1 = _TRAINER_1_0.swapped(
    "automatic_optimization",
    "automatic_optimization move_metrics_to_cpu enable_pl_optimizer",
    automatic_optimization=None,
    move_metrics_to_cpu=False,
    enable_pl_optimizer=None,
)
_TRAINER_1_2 = (
    _TRAINER_1_1.swapped("limit_test_batches", "limit_test_batches limit_predict_batches", limit_predict_batches=1.0)
    .swapped("enable_pl_optimizer", "enable_pl_optimizer multiple_trainloader_mode stochastic_weight_avg")
    .changed(multiple_trainloader_mode="max_size_cycle", stochastic_weight_avg=False)
    .changed(**each(None, "progress_bar_refresh_rate max_epochs min_epochs"))
)
_TRAINER_1_3 = (
    _TRAINER_1_2.swapped("gradient_clip_val", "gradient_clip_val gradient_clip_algorithm")
    .swapped("min_steps", "min_steps max_time")
    .without("automatic_optimization enable_pl_optimizer")
    .changed(gradient_clip_val=0.0, gradient_clip_algorithm="norm", max_time=None)
)
_TRAINER_1_4 = (
    _TRAINER_1_3.swapped("gpus", "devices gpus", devices=None)
    .swapped("tpu_cores", "tpu_cores ipus", ipus=None)
    .swapped("deterministic", "deterministic reload_dataloaders_every_n_epochs", reload_dataloaders_every_n_epochs=0)
)
_TRAINER_1_5 = (
    _TRAINER_1_4.swapped("checkpoint_callback", "checkpoint_callback enable_checkpointing")
    .swapped("progress_bar_refresh_rate", "progress_bar_refresh_rate enable_progress_bar")
    .swapped("accelerator", "accelerator strategy")
    .swapped("precision", "precision enable_model_summary")
    .swapped("terminate_on_nan", "detect_anomaly", detect_anomaly=False)
    .swapped("stochastic_weight_avg", "stochastic_weight_avg terminate_on_nan")
    .without("truncated_bptt_steps distributed_backend")
    .changed(max_steps=-1, **each(True, "enable_checkpointing enable_progress_bar enable_model_summary"))
    .changed(
        **each(
            None,
            """checkpoint_callback gradient_clip_val gradient_clip_algorithm accumulate_grad_batches strategy
            flush_logs_every_n_steps prepare_data_per_node amp_level terminate_on_nan""",
        )
    )
)
_TRAINER_1_6 = _TRAINER_1_5.without("reload_dataloaders_every_epoch").changed(
    **each(
        None,
        """num_processes limit_train_batches limit_val_batches limit_test_batches limit_predict_batches
        val_check_interval benchmark deterministic""",
    )
)
_TRAINER_1_7 = _TRAINER_1_6.without(
    """checkpoint_callback process_position log_gpu_memory progress_bar_refresh_rate flush_logs_every_n_steps
    weights_summary prepare_data_per_node stochastic_weight_avg terminate_on_nan"""
)
_TRAINER_1_8 = _TRAINER_1_7.without("weights_save_path").swapped(
    "multiple_trainloader_mode", "multiple_trainloader_mode inference_mode", inference_mode=True
)

TRAINER = {
    "0.4.0": _TRAINER_0_4_6,
    "0.4.7": _TRAINER_0_4_8,
    "0.4.9": _TRAINER_0_4,
    "0.5.0": _TRAINER_0_5_0,
    "0.5.1": _TRAINER_0_5_1,
    "0.5.2": _TRAINER_0_5_2,
    "0.5.3": _TRAINER_0_5_3,
    "0.5.3.3": _TRAINER_0_6,
    "0.7.0": _TRAINER_0_7_1,
    "0.7.2": _TRAINER_0_7_3,
    "0.7.4": _TRAINER_0_7_5,
    "0.7.6": _TRAINER_0_7_6,
    "0.8.0": _TRAINER_0_8_1,
    "0.8.2": _TRAINER_0_8_3,
    "0.9.0": _TRAINER_0_9,
    "0.10.0": _TRAINER_0_10,
    "1.0.0": _TRAINER_1_0,
    "1.1.0": _TRAINER_1_1.changed(enable_pl_optimizer=True),
    "1.1.2": _TRAINER_1_1.changed(enable_pl_optimizer=False),
    "1.1.4": _TRAINER_1_1,
    "1.2.0": _TRAINER_1_2,
    "1.3.0": _TRAINER_1_3,
    "1.4.0": _TRAINER_1_4,
    "1.5.0": _TRAINER_1_5,
    "1.6.0": _TRAINER_1_6,
    "1.7.0": _TRAINER_1_7,
    "1.8.0": _TRAINER_1_8,
    "1.9.0": _TRAINER_1_8.changed(auto_select_gpus=None, amp_backend=None),
}
