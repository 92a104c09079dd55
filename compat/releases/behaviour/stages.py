"""The order in which each release went through a run, a batch, an epoch and an evaluation.

A stage that starts with `on_` is a hook, and `{}` in it stands for "validation", "test" or "predict". Any other stage
names a method of the loop that walks the sequence. A stage that moved is listed at each place, with one date a move.
"""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import Dated, behaviours, changes, sequence, stage

# fmt: off
RunStage = Literal[
    "prepare_data", "tune", "setup", "setup_for_fit", "configure_sharded_model", "optimizers", "start_logger",
    "move_for_evaluation", "best_weights", "restore", "restore_module", "restore_progress", "summary", "loaders",
    "training_loaders", "sanity_check", "announced_sanity_check", "train", "test", "validate", "predict",
    "teardown", "teardown_test", "finish",
    "on_before_accelerator_backend_setup", "on_fit_start", "on_pretrain_routine_start", "on_pretrain_routine_end",
    "on_sanity_check_start", "on_train_start", "on_fit_end",
]
BatchStage = Literal[
    "step_schedulers", "step_plateau_schedulers", "validate", "validate_mid_epoch", "announce_validation_end",
    "checkpoint", "count_patience", "flush_logs", "log_row", "repeat_batch_end",
]
EpochStage = Literal[
    "epoch_end", "log_epoch_values", "step_unvalidated_schedulers", "step_epoch_plateau_schedulers", "checkpoint_epoch",
    "offer_checkpoint", "offer_early_stopping", "validate_at_end", "count_last_step",
    "on_epoch_end", "on_train_epoch_end",
]
EvaluationStage = Literal[
    "loaders", "reload", "eval_mode", "train_mode", "batches", "epoch_end", "tell_callbacks", "publish", "close_epoch",
    "log_epoch_values", "announce_test_end", "announce_predictions",
    "on_pre_performance_check", "on_post_performance_check", "on_epoch_start", "on_epoch_end",
    "on_{}_start", "on_{}_end", "on_{}_epoch_start", "on_{}_epoch_end",
]
# fmt: on

# How `lightning-compat explain` describes the stages whose names are not those of hooks.
STAGE_DESCRIPTIONS = {
    "tune": "tuning",
    "setup_for_fit": 'an extra `setup("fit")`',
    "optimizers": "`configure_optimizers`",
    "start_logger": "starting the logger",
    "move_for_evaluation": "moving the module to its device",
    "best_weights": "loading the weights to test",
    "restore": "resuming from a checkpoint",
    "restore_module": "restoring the module from a checkpoint",
    "restore_progress": "restoring the training progress from a checkpoint",
    "summary": "the Trainer's own model summary",
    "loaders": "getting the dataloaders",
    "training_loaders": "getting the dataloaders for training",
    "sanity_check": "the sanity check",
    "announced_sanity_check": "the sanity check with its start and end hooks",
    "train": "the training epochs",
    "test": "the pass over the dataloaders",
    "validate": "any validation that is due",
    "teardown_test": 'a closing `teardown("test")`',
    "finish": "setting the Trainer's status to finished",
    "step_schedulers": "stepping the schedulers",
    "step_plateau_schedulers": "stepping ReduceLROnPlateau",
    "validate_mid_epoch": "a validation that is due partway through the epoch",
    "announce_validation_end": "`on_validation_end`",
    "checkpoint": "saving a checkpoint if one is due",
    "count_patience": "an extra check by `EarlyStopping`",
    "flush_logs": "saving the logger",
    "log_row": "logging the batch's metrics",
    "repeat_batch_end": "a second `on_batch_end`",
    "epoch_end": "the module's `*_epoch_end` method",
    "log_epoch_values": "logging the epoch's metrics",
    "step_unvalidated_schedulers": "stepping the schedulers if no validation ends the epoch",
    "step_epoch_plateau_schedulers": "stepping ReduceLROnPlateau",
    "checkpoint_epoch": "saving a checkpoint if the module has no `validation_step`",
    "offer_checkpoint": "saving a checkpoint if the fit has no validation",
    "offer_early_stopping": "a check by `EarlyStopping` if the fit has no validation",
    "validate_at_end": "the validation that ends the epoch",
    "count_last_step": "counting the epoch's last step in `global_step`",
    "reload": "reloading the dataloaders",
    "eval_mode": "switching to eval mode",
    "train_mode": "switching back to train mode",
    "batches": "the batches",
    "tell_callbacks": "an early update of `callback_metrics`",
    "publish": "passing the results to the logger and to callbacks",
    "close_epoch": "stepping the schedulers if this validation ends an epoch",
    "announce_test_end": "`on_test_end`",
    "announce_predictions": "`on_predict_epoch_end`",
}


_EVERY_EVALUATION: tuple[Dated[EvaluationStage], ...] = (
    stage("loaders", since="0.10.0"),
    stage("eval_mode"),
    stage("on_{}_start", since="0.10.0"),
    stage("on_epoch_start", since="1.2.6"),
    stage("on_{}_epoch_start", since="0.9.0"),
    stage("batches"),
    stage("epoch_end"),
    stage("tell_callbacks", since="0.9.0", before="1.1.0"),
    stage("train_mode"),
    stage("publish", since="0.10.0", before="1.4.0"),
    stage("on_{}_epoch_end", since="0.9.0"),
    stage("on_epoch_end", since="1.2.0"),
    stage("close_epoch", since="1.1.0", before="1.4.0"),
    stage("train_mode", since="0.10.0"),
    stage("log_epoch_values", since="1.4.0"),
    stage("on_{}_end", since="0.10.0"),
    stage("log_epoch_values", since="1.1.0"),
    stage("train_mode", since="1.1.0"),
)


@behaviours
class Stages:
    """The order of hooks and other events."""

    #: The order of events in a fit differs.
    fit_stages: tuple[RunStage, ...] = sequence(
        stage("on_fit_start", since="0.8.0"),
        stage("prepare_data", since="0.7.0"),
        stage("tune", since="0.7.4", before="0.10.0"),
        stage("on_before_accelerator_backend_setup", since="1.3.0"),
        stage("setup", since="0.8.0"),
        stage("on_before_accelerator_backend_setup", since="1.2.0"),
        stage("restore_module", since="1.4.0"),
        stage("configure_sharded_model", since="1.3.0"),
        stage("optimizers"),
        stage("on_fit_start", since="0.10.0"),
        stage("start_logger"),
        stage("loaders", before="0.7.0"),
        stage("restore_progress", since="1.4.0"),
        stage("on_pretrain_routine_start", since="0.9.0"),
        stage("summary", before="1.5.0"),
        stage("restore", before="1.4.0"),
        stage("on_pretrain_routine_end", since="0.10.0"),
        stage("on_sanity_check_start", before="0.7.4"),
        stage("on_train_start", since="0.5.3.3"),
        stage("sanity_check", before="0.7.4"),
        stage("announced_sanity_check", since="0.7.4"),
        stage("on_pretrain_routine_end", since="0.9.0"),
        stage("training_loaders", since="0.7.0"),
        stage("on_train_start"),
        stage("on_train_start", since="0.7.0", before="1.4.0"),
        stage("train"),
        stage("on_fit_end", since="0.8.0"),
        stage("teardown", since="0.8.0"),
        stage("finish", since="1.5.0"),
        case="callback_hook_order",
    )
    #: The order of events in a call of `test`, `validate` or `predict` differs.
    test_stages: tuple[RunStage, ...] = sequence(
        stage("setup", since="0.8.0"),
        stage("best_weights", since="0.8.0", before="1.1.0"),
        stage("restore_module", since="1.1.0"),
        stage("on_fit_start", since="0.8.0"),
        stage("prepare_data", since="0.7.0"),
        stage("on_before_accelerator_backend_setup", since="1.3.0"),
        stage("setup_for_fit", since="0.8.0", before="0.9.0"),
        stage("setup", since="0.9.0"),
        stage("on_before_accelerator_backend_setup", since="1.2.0"),
        stage("restore_module", since="1.5.0"),
        stage("configure_sharded_model", since="1.3.0"),
        stage("optimizers", before="0.10.0"),
        stage("move_for_evaluation", since="0.10.0"),
        stage("on_fit_start", since="0.10.0", before="1.3.0"),
        stage("start_logger"),
        stage("loaders", before="0.7.0"),
        stage("summary", before="0.7.0"),
        stage("on_pretrain_routine_start", since="0.9.0", before="1.1.4"),
        stage("restore", before="1.1.3"),
        stage("restore_progress", since="1.5.0"),
        stage("on_pretrain_routine_end", since="0.10.0", before="1.1.4"),
        stage("test"),
        stage("on_fit_end", since="0.8.0", before="1.3.0"),
        stage("teardown", since="0.8.0"),
        stage("teardown_test", since="0.8.0", before="1.3.0"),
        stage("finish", since="1.5.0"),
        case="v1_every_hook",
        headline={
            "1.1.3": "`test` does not load `resume_from_checkpoint`.",
        },
    )
    #: The order of events after each training batch and its hooks differs.
    after_batch: tuple[BatchStage, ...] = changes(
        ("validate", "checkpoint", "flush_logs", "log_row", "repeat_batch_end"),
        {
            "0.4.4": ("validate", "checkpoint", "flush_logs", "log_row"),
            "0.7.0": ("step_schedulers", "validate", "flush_logs", "log_row", "checkpoint", "announce_validation_end"),
            "0.7.4": ("step_schedulers", "validate", "checkpoint", "count_patience", "flush_logs", "log_row"),
            "0.8.0": ("step_schedulers", "validate", "checkpoint", "flush_logs", "log_row"),
            "0.8.2": ("step_schedulers", "validate", "flush_logs", "log_row"),
            "0.9.0": ("validate", "flush_logs", "log_row", "step_schedulers"),
            "0.10.0": ("log_row", "validate", "flush_logs", "step_schedulers"),
            "1.1.8": ("log_row", "validate_mid_epoch", "flush_logs", "step_schedulers"),
            "1.4.0": ("log_row", "validate", "flush_logs", "step_plateau_schedulers"),
        },
        case="callback_early_stopping",
        headline={
            "0.7.4": "`EarlyStopping` checks twice in each epoch, so its patience runs out twice as fast.",
            "0.8.0": "`EarlyStopping` checks once in each epoch instead of twice.",
            "1.1.8": (
                "The hooks that end a training epoch come before the epoch's validation. In a fit that validates,"
                ' schedulers with the interval "epoch" step only in an epoch that ends with a validation.'
            ),
            "1.4.0": (
                "Validation comes before the hooks that end a training epoch, and schedulers other than "
                "ReduceLROnPlateau step before validation."
            ),
        },
    )
    #: The order of events at the end of a training epoch differs.
    after_epoch: tuple[EpochStage, ...] = sequence(
        stage("epoch_end"),
        stage("epoch_end", since="1.3.0"),
        stage("checkpoint_epoch"),
        stage("on_epoch_end"),
        stage("on_train_epoch_end"),
        stage("on_epoch_end", since="1.2.0"),
        stage("epoch_end", since="1.1.0"),
        stage("step_epoch_plateau_schedulers", since="1.4.0"),
        stage("log_epoch_values", since="1.1.0"),
        stage("checkpoint_epoch", since="1.1.0", before="1.1.8"),
        stage("step_unvalidated_schedulers", since="1.1.8", before="1.4.0"),
        stage("offer_checkpoint", since="1.1.8", before="1.4.0"),
        stage("offer_early_stopping", since="1.1.8", before="1.3.0"),
        stage("validate_at_end", since="1.1.8", before="1.4.0"),
        stage("count_last_step", before="1.4.0"),
        case="v1_every_hook",
    )
    #: The order of events in the sanity check differs.
    sanity_stages: tuple[EvaluationStage, ...] = sequence(*_EVERY_EVALUATION, case="v1_every_hook")
    #: The order of events in a pass over the validation or test dataloaders differs.
    evaluation_stages: tuple[EvaluationStage, ...] = sequence(
        stage("on_{}_start", since="0.7.0"),
        stage("on_pre_performance_check", before="0.10.0"),
        stage("loaders"),
        stage("on_{}_start"),
        stage("on_{}_start", since="0.7.4"),
        *_EVERY_EVALUATION,
        stage("publish"),
        stage("on_post_performance_check", before="0.10.0"),
        stage("reload", since="0.7.2", before="0.10.0"),
        stage("on_{}_end", before="0.7.0"),
        stage("announce_test_end", since="0.7.0", before="0.7.4"),
        stage("on_{}_end", since="0.7.4"),
        case="v1_every_hook",
    )
    #: The order of events in a pass over the prediction dataloaders differs. A release with none of these events has no
    #: `Trainer.predict`.
    prediction_stages: tuple[EvaluationStage, ...] = sequence(
        stage("loaders", since="1.2.0"),
        stage("eval_mode", since="1.2.0"),
        stage("on_{}_start", since="1.2.0"),
        stage("on_{}_epoch_start", since="1.3.0"),
        stage("batches", since="1.2.0"),
        stage("announce_predictions", since="1.3.0"),
        stage("on_{}_end", since="1.3.0"),
        case="v1_every_hook",
        headline={
            "1.2.0": "The Trainer has a `predict` method.",
        },
    )

    @property
    def schedulers_step_in_batch(self) -> bool:
        """Whether schedulers step ahead of a batch's closing hooks, so that only those on a plateau need a stage."""
        return "step_plateau_schedulers" in self.after_batch

    @property
    def schedulers_follow_epoch(self) -> bool:
        """Whether an epoch's schedulers step after all its stages, since none of those steps them."""
        return {"step_unvalidated_schedulers", "step_epoch_plateau_schedulers"}.isdisjoint(self.after_epoch)

    @property
    def reloads_before_evaluation(self) -> bool:
        """Whether evaluation loaders are reloaded ahead of each evaluation, since no stage does so after it."""
        return "reload" not in self.evaluation_stages
