"""The Trainer's arguments. Each release also takes, by keyword, those of the ones before it."""

from __future__ import annotations

from typing import Any

from compat.releases.signatures.signature import each, revised
from compat.releases.timeline import REMOVED

# Old spellings of arguments, each with the one that replaced it.
SPELLINGS = {
    "gradient_clip": "gradient_clip_val",
    "nb_gpu_nodes": "num_nodes",
    "max_nb_epochs": "max_epochs",
    "min_nb_epochs": "min_epochs",
    "nb_sanity_val_steps": "num_sanity_val_steps",
    "default_save_path": "default_root_dir",
    "num_tpu_cores": "tpu_cores",
    "overfit_pct": "overfit_batches",
    "train_percent_check": "limit_train_batches",
    "val_percent_check": "limit_val_batches",
    "test_percent_check": "limit_test_batches",
}

_DEFAULTS: dict[str, Any] = {
    **each(
        None,
        """experiment early_stop_callback checkpoint_callback callbacks default_root_dir default_save_path gpus
        tpu_cores num_tpu_cores max_steps min_steps accelerator weights_save_path profiler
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
        limit_test_batches""",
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

_SHARES = "val_percent_check test_percent_check train_percent_check"

TRAINER = {
    "0.4.0": revised(
        """experiment early_stop_callback checkpoint_callback gradient_clip cluster process_position current_gpu_name
        nb_gpu_nodes gpus progress_bar overfit_pct track_grad_norm check_val_every_n_epoch fast_dev_run
        accumulate_grad_batches max_nb_epochs min_nb_epochs train_percent_check val_percent_check test_percent_check
        val_check_interval log_save_interval add_log_row_interval distributed_backend use_amp print_nan_grads
        print_weights_summary amp_level nb_sanity_val_steps""",
        **_DEFAULTS,
        val_check_interval=0.95,
        distributed_backend="dp",
        cluster=None,
        current_gpu_name=0,
        progress_bar=True,
    ),
    "0.4.7": revised({"progress_bar": "show_progress_bar"}, progress_bar=REMOVED, val_check_interval=1.0),
    "0.4.9": revised(
        {"gpus": "gpus log_gpu_memory", "amp_level": "weights_save_path amp_level"},
        without="cluster current_gpu_name",
        distributed_backend=None,
        **each(REMOVED, "cluster current_gpu_name"),
    ),
    "0.5.0": revised({"gradient_clip": "gradient_clip_val", "add_log_row_interval": "row_log_interval"}),
    "0.5.1": revised(
        {
            "experiment": "logger",
            "early_stop_callback checkpoint_callback": "checkpoint_callback early_stop_callback default_save_path",
        },
        logger=True,
        checkpoint_callback=True,
        log_gpu_memory=None,
    ),
    "0.5.2": revised({"print_weights_summary": "weights_summary"}, amp_level="O1"),
    "0.5.3": revised(
        {
            "gradient_clip_val": "gradient_clip_val gradient_clip",
            "row_log_interval": "row_log_interval add_row_log_interval",
            "nb_sanity_val_steps": "nb_sanity_val_steps truncated_bptt_steps",
        },
        gradient_clip=None,
        early_stop_callback=True,
    ),
    "0.5.3.3": revised(
        {
            "gpus": "num_nodes gpus",
            "min_nb_epochs": "min_nb_epochs max_epochs min_epochs",
            "truncated_bptt_steps": "num_sanity_val_steps truncated_bptt_steps resume_from_checkpoint",
        },
        **each(None, "nb_gpu_nodes max_nb_epochs min_nb_epochs nb_sanity_val_steps"),
    ),
    "0.7.0": revised(
        {
            "early_stop_callback": "early_stop_callback callbacks",
            "gpus": "gpus num_tpu_cores",
            "show_progress_bar": "show_progress_bar progress_bar_refresh_rate",
            "min_epochs": "min_epochs max_steps min_steps",
            "use_amp": "use_amp precision",
            "resume_from_checkpoint": "resume_from_checkpoint profiler benchmark reload_dataloaders_every_epoch",
        },
        early_stop_callback=False,
        callbacks=[],
        progress_bar_refresh_rate=50,
    ),
    "0.7.2": revised(
        """logger checkpoint_callback early_stop_callback callbacks default_save_path gradient_clip_val process_position
        num_nodes gpus num_tpu_cores log_gpu_memory progress_bar_refresh_rate overfit_pct track_grad_norm
        check_val_every_n_epoch fast_dev_run accumulate_grad_batches max_epochs min_epochs max_steps min_steps
        train_percent_check val_percent_check test_percent_check val_check_interval log_save_interval row_log_interval
        add_row_log_interval distributed_backend precision print_nan_grads weights_summary weights_save_path amp_level
        num_sanity_val_steps truncated_bptt_steps resume_from_checkpoint profiler benchmark
        reload_dataloaders_every_epoch gradient_clip nb_gpu_nodes max_nb_epochs min_nb_epochs use_amp show_progress_bar
        nb_sanity_val_steps""",
        progress_bar_refresh_rate=1,
        use_amp=None,
        show_progress_bar=None,
        terminate_on_nan=True,  # not yet an argument, but always done
    ),
    "0.7.4": revised(
        {
            "default_save_path": "default_root_dir",
            "gpus": "num_processes gpus auto_select_gpus",
            "amp_level": "",
            "gradient_clip": "auto_lr_find replace_sampler_ddp progress_bar_callback amp_level gradient_clip",
            "amp_level gradient_clip": "amp_level default_save_path gradient_clip",
            "nb_sanity_val_steps": "nb_sanity_val_steps terminate_on_nan",
        },
        callbacks=None,
        terminate_on_nan=False,
    ),
    "0.7.6": revised(
        {
            "terminate_on_nan": "",
            "benchmark": "benchmark deterministic",
            "amp_level": "terminate_on_nan auto_scale_batch_size amp_level",
        },
        num_sanity_val_steps=2,
    ),
    "0.8.0": revised(
        {
            "num_tpu_cores": "tpu_cores",
            "overfit_pct": "overfit_batches",
            "train_percent_check": "limit_train_batches",
            "val_percent_check test_percent_check": "limit_val_batches limit_test_batches",
            "amp_level default_save_path": "prepare_data_per_node amp_level num_tpu_cores",
            "nb_sanity_val_steps": f"{_SHARES} overfit_pct",
        },
        without="add_row_log_interval progress_bar_callback gradient_clip nb_gpu_nodes max_nb_epochs min_nb_epochs",
        weights_summary="top",
        **each(50, "row_log_interval log_every_n_steps"),
        **each(None, f"{_SHARES} overfit_pct"),
    ),
    "0.8.2": revised(amp_level="O2"),
    "0.9.0": revised(
        {"precision": "sync_batchnorm precision", "amp_level": "amp_backend amp_level"},
        without="print_nan_grads num_tpu_cores use_amp show_progress_bar",
    ),
    "0.10.0": revised(
        {
            "log_save_interval row_log_interval": "flush_logs_every_n_steps log_every_n_steps",
            "amp_backend": "cluster_environment amp_backend",
            f"{_SHARES} overfit_pct": "overfit_pct log_save_interval row_log_interval",
        },
        **each(None, "log_save_interval row_log_interval"),
    ),
    "1.0.0": revised(
        {
            "distributed_backend": "accelerator",
            "cluster_environment": "plugins",
            "overfit_pct log_save_interval row_log_interval": "distributed_backend automatic_optimization",
        },
        without="early_stop_callback",
    ),
    "1.1.0": revised(
        {"automatic_optimization": "automatic_optimization move_metrics_to_cpu enable_pl_optimizer"},
        automatic_optimization=None,
        move_metrics_to_cpu=False,
        enable_pl_optimizer=True,
    ),
    "1.1.2": revised(enable_pl_optimizer=False),
    "1.1.4": revised(enable_pl_optimizer=None),
    "1.2.0": revised(
        {
            "limit_test_batches": "limit_test_batches limit_predict_batches",
            "enable_pl_optimizer": "enable_pl_optimizer multiple_trainloader_mode stochastic_weight_avg",
        },
        limit_predict_batches=1.0,
        multiple_trainloader_mode="max_size_cycle",
        stochastic_weight_avg=False,
        **each(None, "progress_bar_refresh_rate max_epochs min_epochs"),
    ),
    "1.3.0": revised(
        {"gradient_clip_val": "gradient_clip_val gradient_clip_algorithm", "min_steps": "min_steps max_time"},
        without="automatic_optimization enable_pl_optimizer",
        gradient_clip_val=0.0,
        gradient_clip_algorithm="norm",
        max_time=None,
    ),
    "1.4.0": revised(
        {
            "gpus": "devices gpus",
            "tpu_cores": "tpu_cores ipus",
            "deterministic": "deterministic reload_dataloaders_every_n_epochs",
        },
        reload_dataloaders_every_n_epochs=0,
        **each(None, "devices ipus"),
    ),
    "1.5.0": revised(
        {
            "checkpoint_callback": "checkpoint_callback enable_checkpointing",
            "progress_bar_refresh_rate": "progress_bar_refresh_rate enable_progress_bar",
            "accelerator": "accelerator strategy",
            "precision": "precision enable_model_summary",
            "terminate_on_nan": "detect_anomaly",
            "stochastic_weight_avg": "stochastic_weight_avg terminate_on_nan",
        },
        without="truncated_bptt_steps distributed_backend",
        detect_anomaly=False,
        max_steps=-1,
        **each(True, "enable_checkpointing enable_progress_bar enable_model_summary"),
        **each(
            None,
            """checkpoint_callback gradient_clip_val gradient_clip_algorithm accumulate_grad_batches strategy
            flush_logs_every_n_steps prepare_data_per_node amp_level terminate_on_nan""",
        ),
    ),
    "1.6.0": revised(
        without="reload_dataloaders_every_epoch",
        **each(
            None,
            """num_processes limit_train_batches limit_val_batches limit_test_batches limit_predict_batches
            val_check_interval benchmark deterministic""",
        ),
    ),
    "1.7.0": revised(
        without="""checkpoint_callback process_position log_gpu_memory progress_bar_refresh_rate weights_summary
        flush_logs_every_n_steps prepare_data_per_node stochastic_weight_avg terminate_on_nan"""
    ),
    "1.8.0": revised(
        {"multiple_trainloader_mode": "multiple_trainloader_mode inference_mode"},
        without="weights_save_path",
        inference_mode=True,
    ),
    "1.9.0": revised(**each(None, "auto_select_gpus amp_backend")),
}
