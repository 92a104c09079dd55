"""The attributes that Lightning's objects have lost, and what takes the place of each."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.releases.signatures import arguments_of_any_release
from compat.tools.analysis import lightning2
from compat.tools.registry import REMEDIES, names_in

_IN_THE_LOOP = "the Trainer's argument, or the attribute of `trainer.fit_loop` (for the steps, of its `epoch_loop`)"
_OF_TRAINER = {
    "use_dp use_ddp2 use_horovod data_parallel": "`False`: Lightning 2 has no such mode",
    "use_ddp": "`isinstance(trainer.strategy, DDPStrategy)`",
    "use_tpu on_tpu": '`trainer.strategy.root_device.type == "xla"`',
    "on_cpu": '`trainer.strategy.root_device.type == "cpu"`',
    "on_gpu single_gpu use_single_gpu": '`trainer.strategy.root_device.type == "cuda"`',
    "num_gpus devices": "`trainer.num_devices`, which is 1 on the CPU",
    "gpus data_parallel_device_ids": "`trainer.device_ids`",
    "root_gpu root_device": "`trainer.strategy.root_device`",
    "accelerator_backend distributed_backend training_type_plugin accelerator_connector": "`trainer.strategy`",
    "proc_rank": "`trainer.global_rank`",
    "use_amp use_native_amp": '`trainer.precision`, which is a string such as "16-mixed"',
    "get_model": "`trainer.lightning_module`",
    "is_overridden is_overriden": "`pl.utilities.model_helpers.is_overridden(name, module)`",
    "batch_idx batch_nb": "the `batch_idx` that the step or the batch hook is given",
    "total_batch_idx total_batch_nb": "`trainer.fit_loop.total_batch_idx`",
    "split_idx hiddens": "the variables of your own loop, as in LC106",
    "avg_loss running_loss": "a mean of your own, such as torchmetrics' `RunningMean(20)`",
    "lr_schedulers": "`trainer.lr_scheduler_configs`, whose entries have attributes in place of keys",
    "optimizer_frequencies": "your own count, under manual optimization (LC203)",
    "progress_bar_dict training_tqdm_dict tng_tqdm_dic tqdm_metrics": "`trainer.progress_bar_metrics`",
    "main_progress_bar val_progress_bar test_progress_bar": (
        "`train_progress_bar`, `val_progress_bar` or `test_progress_bar` of `trainer.progress_bar_callback`"
    ),
    "nb_training_batches nb_tng_batches total_batches": "`trainer.num_training_batches`",
    "nb_val_batches": "`sum(trainer.num_val_batches)`",
    "nb_test_batches": "`sum(trainer.num_test_batches)`",
    "max_nb_epochs": "`trainer.max_epochs`",
    "min_nb_epochs": "`trainer.min_epochs`",
    "running_sanity_check": "`trainer.sanity_checking`",
    "disable_validation": "`not trainer.enable_validation`",
    "get_train_dataloader": "`trainer.train_dataloader`",
    "get_val_dataloaders": "`trainer.val_dataloaders`",
    "get_test_dataloaders": "`trainer.test_dataloaders`",
    "reset_train_dataloader reset_val_dataloader data_connector": (
        "`trainer.fit_loop.setup_data()`; for the number of steps, `trainer.estimated_stepping_batches`"
    ),
    "lightning_optimizers optimizer_connector": "`self.optimizers()` of the module",
    "accumulation_scheduler prediction_writer_callbacks callback_connector": ("the callback, from `trainer.callbacks`"),
    "should_rank_save_checkpoint": "`trainer.is_global_zero`",
    "verbose_evaluate": "`verbose=` of `validate` and `test`",
    "tuning": "a flag that you set around the `Tuner`'s calls",
    "early_stop_callback": "`trainer.early_stopping_callback`",
    "row_log_interval add_log_row_interval": "`trainer.log_every_n_steps`",
    "default_save_path": "`trainer.default_root_dir`",
    "weights_save_path": "`trainer.checkpoint_callback.dirpath`",
    "resume_from_checkpoint tested_ckpt_path validated_ckpt_path predicted_ckpt_path": "`trainer.ckpt_path`",
    "slurm_connector": "`SLURMEnvironment`",
    "slurm_job_id": "`SLURMEnvironment.job_id()`",
    "is_slurm_managing_tasks": "`SLURMEnvironment.detect()`",
    "lr_find scale_batch_size tune tuner": (
        "`Tuner(trainer).lr_find(model)` or `Tuner(trainer).scale_batch_size(model)`"
    ),
    "log_metrics logger_connector": "`trainer.logger.log_metrics(metrics, step)`",
    "run_evaluation evaluation_loop": "`trainer.validate(model)`",
    "restore restore_weights checkpoint_connector": "`trainer.fit(model, ckpt_path=...)`",
    "train_loop": _IN_THE_LOOP,
}
_OF_MODULE = {
    "use_dp use_ddp2": "`False`: Lightning 2 has neither mode",
    "use_ddp": "`isinstance(self.trainer.strategy, DDPStrategy)`",
    "use_tpu": '`self.device.type == "xla"`',
    "use_amp precision": '`self.trainer.precision`, which is a string such as "16-mixed"',
    "experiment": "`self.logger.experiment`",
    "exp_save_path": "`self.logger.log_dir`",
    "datamodule": "`self.trainer.datamodule`",
    "summarize": "`pl.utilities.model_summary.summarize(self)`",
    "grad_norm": "`pl.utilities.grad_norm(self, norm_type)`",
    "log_grad_norm": "`self.log_dict(...)`",
    "model_size": "`pl.utilities.model_summary.summarize(self).model_size`",
    "running_stage": "`self.trainer.state.stage`",
    "loaded_optimizer_states_dict": "nothing: it was always empty",
    "get_progress_bar_dict get_tqdm_dict": "`self.trainer.progress_bar_metrics`",
    "write_prediction write_prediction_dict": "`trainer.predict` with a `BasePredictionWriter`",
    "manual_optimizer_step": "`optimizer.step()`, then `optimizer.zero_grad()`",
}
_OF_DATA_MODULE = {
    "dims size train_transforms val_transforms test_transforms": "an attribute that you set yourself",
    "has_prepared_data has_setup_fit has_setup_validate has_setup_test has_setup_predict": (
        "a flag that you set yourself"
    ),
}
_OF_BAR = {
    "main_progress_bar": "`train_progress_bar`",
    "train_batch_idx val_batch_idx test_batch_idx predict_batch_idx": "the hook's `batch_idx`, plus one",
    "total_batches_current_epoch": "`total_train_batches`",
    "total_test_batches": "`total_test_batches_current_dataloader`",
    "total_predict_batches": "`total_predict_batches_current_dataloader`",
}
_OF_CHECKPOINT = {
    "kth_best_model": "`kth_best_model_path`",
    "filepath prefix": "`dirpath` and `filename`",
    "period": "`every_n_epochs`",
    "save_function _save_model save_checkpoint": "`trainer.save_checkpoint(path)`",
    "_del_model": "`trainer.strategy.remove_checkpoint(path)`",
}
_OF_LOGGER = {
    "update_agg_funcs": "`self.log(..., reduce_fx=...)`, or a reduction in your `log_metrics`",
    "agg_and_log_metrics": "`log_metrics`",
    "close": '`finalize("success")`',
}
# The Trainer's and the module's also list the attributes that can no longer be set.
REMEDIES[codes.TRAINER_ATTRIBUTE] |= {
    **_OF_TRAINER,
    "max_epochs min_epochs max_steps min_steps": _IN_THE_LOOP,
    "current_epoch global_step": "`trainer.fit(model, ckpt_path=...)`",
    "checkpoint_callback": "`trainer.callbacks.append(...)`",
    "model": "the module as an argument of `fit` or `test`",
}
REMEDIES[codes.MODULE_ATTRIBUTE] |= {
    **_OF_MODULE,
    **_OF_DATA_MODULE,
    "device on_gpu": "no assignment: `self.device` follows `self.to(...)`",
    "logger current_epoch global_step global_rank local_rank": (
        "another name for your own attribute, or the Trainer's value as it is"
    ),
}
REMEDIES[codes.CALLBACK_ARGUMENT] |= {
    **_OF_BAR,
    **_OF_CHECKPOINT,
    "best": "`best_score` of early stopping, or `best_model_score` of a checkpoint",
    "wait": "`wait_count`",
}
REMEDIES[codes.LOGGER_ARGUMENT] |= _OF_LOGGER

GONE = {
    "Trainer": names_in(_OF_TRAINER, arguments_of_any_release("Trainer")) - lightning2.ATTRIBUTES["Trainer"],
    "LightningModule": names_in(_OF_MODULE),
    "LightningDataModule": names_in(_OF_DATA_MODULE),
    "ModelCheckpoint": names_in(_OF_CHECKPOINT, ["best"]),
    "EarlyStopping": names_in(["best wait"]),
    **dict.fromkeys(("ProgressBar", "ProgressBarBase", "TQDMProgressBar"), names_in(_OF_BAR)),
    "Logger": names_in(_OF_LOGGER),
}
