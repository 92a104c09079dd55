"""Which values reach the logger, callbacks and the progress bar. A row is one call of the logger's `log_metrics`."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Logging:
    """Metrics for the logger, callbacks and the progress bar."""

    # The logger

    #: A Trainer that is given no logger:
    #: - "none": has none.
    #: - "test_tube": makes a `TestTubeLogger`.
    #: - "tensorboard": makes a `TensorBoardLogger`.
    default_logger: Literal["none", "test_tube", "tensorboard"] = changes(
        "none", {"0.5.1": "test_tube", "0.5.3.3": "tensorboard"}, case="logger_tensorboard", harmless=True
    )
    #: Metrics go through the logger's `agg_and_log_metrics`, which averages those of one step, and the Trainer does not
    #: set a logger's `rank`.
    has_agg_and_log_metrics: bool = since("0.7.2", case="logger_calls", harmless=True, headline=True)
    #: The logger's `log_graph` is called as a run starts.
    logs_graph: bool = since("0.9.0", case="logger_calls", harmless=True)
    #: `LearningRateMonitor` (at first `LearningRateLogger`) logs an epoch's learning rates with:
    #: - "step": `global_step` as the step.
    #: - "epoch": the epoch's number as the step.
    epoch_rates_logged_at: Literal["step", "epoch"] = changes(
        "step", {"0.9.0": "epoch", "1.0.8": "step"}, case="callback_learning_rate_logger", harmless=True, headline=True
    )
    #: `LearningRateMonitor` logs a step's learning rates only in the batches in which the Trainer logs.
    step_rates_follow_row_interval: bool = since("1.0.4", case="callback_learning_rate_monitor", harmless=True)

    # Which rows there are

    #: A training batch's metrics are logged when:
    #: - "batch_index": its index is a multiple of the logging interval.
    #: - "batches_done": the number of batches done in this epoch is a multiple of the logging interval.
    #: - "steps_done": the number of steps done in the whole fit is a multiple of the logging interval.
    rows_count: Literal["batch_index", "batches_done", "steps_done"] = changes(
        "batch_index",
        {"0.9.0": "batches_done", "0.10.0": "steps_done"},
        case="dict_log_steps",
        harmless=True,
        headline=True,
    )
    #: Under automatic optimization, the metrics of a batch that only accumulates gradients reach neither the logger nor
    #: callbacks.
    rows_wait_for_step: bool = since("1.1.4", case="log_waits_for_window")
    #: Training calls the logger at each logging interval, even with no metrics to log.
    logs_empty_training_rows: bool = before("0.9.0", case="logger_calls", harmless=True)
    #: A validation or a test that has no metrics to log:
    #: - "always": still calls the logger.
    #: - "unless_result_is_empty": still calls the logger, unless its `*_epoch_end` returned nothing.
    #: - "never": does not call the logger.
    logs_empty_evaluation_rows: Literal["always", "unless_result_is_empty", "never"] = changes(
        "never",
        {"0.5.1": "always", "0.8.4": "unless_result_is_empty", "0.9.0": "always", "0.10.0": "never"},
        case="logger_calls",
        harmless=True,
    )

    # What a row holds

    #: - True: In training, the logger gets what the progress bar shows, and the `log` that a step returns is ignored.
    #: - False: In training, the logger gets what a step returns under `log`, instead of what the progress bar shows.
    rows_hold_the_bar: bool = before("0.5.1", case="era_prog_and_experiment", harmless=True, headline=True)
    #: The Trainer adds `epoch` to the metrics that it logs in training and in evaluation.
    rows_have_epoch: bool = outside("0.7.0", "0.7.4", case="rows_without_epoch", harmless=True)
    #: A metric that is logged under the name `epoch` replaces the `epoch` that the Trainer adds.
    logged_epoch_wins: bool = since("1.4.0", case="v1_log_options", harmless=True)
    #: The `epoch` that is logged with a training epoch's aggregated metrics is:
    #: - 0: that epoch's number.
    #: - 1: the next epoch's number.
    epoch_rows_lead: int = changes(0, {"1.6.0": 1, "1.6.4": 0}, case="v1_shared_names", harmless=True)
    #: A metric that is logged under the name `step` becomes the logger's step for the metrics that are logged with it.
    logged_step_moves_row: bool = since("0.7.0", case="dict_log_steps", harmless=True)
    #: A training batch's metrics are logged at the step:
    #: - True: `total_batch_idx`, which counts batches, instead of `global_step`.
    #: - False: `global_step` instead of `total_batch_idx`.
    step_rows_count_batches: bool = between("1.1.0", "1.1.4", case="dict_track_grad_norm", harmless=True, headline=True)
    #: The metrics of a validation or test batch are logged:
    #: - "batch_index": at the batch's index, under a separate name for each epoch, such as `loss/epoch_3`.
    #: - "all_loaders": at a running count of the batches of all dataloaders together.
    #: - "each_loader": at a running count of batches that each dataloader keeps for itself.
    evaluation_rows_count: Literal["batch_index", "all_loaders", "each_loader"] = changes(
        "batch_index",
        {"1.4.0": "all_loaders", "1.6.4": "each_loader"},
        case="v1_log_curves",
        harmless=True,
        headline=True,
    )
    #: What an evaluation gives to `self.log` reaches the logger without `epoch`, and a metric named `step` does not set
    #: the logger's step.
    evaluation_row_has_fixed_step: bool = between("0.10.0", "1.0.4", case="evaluation_row_without_epoch", harmless=True)

    # `logged_metrics` and `callback_metrics`

    #: `logged_metrics` holds only numbers, and no tensors.
    logged_metrics_are_floats: bool = before("1.1.0", case="log_last_rows")
    #: `logged_metrics` holds the `epoch` that the Trainer adds for the logger.
    logged_metrics_hold_epoch: bool = before("1.5.0", case="log_last_rows")
    #: `logged_metrics` holds only the metrics of the last call of the logger.
    logged_metrics_are_last_row: bool = between("0.9.0", "0.10.0", case="log_last_rows")
    #: `callback_metrics` holds numbers instead of tensors.
    callback_metrics_are_floats: bool = before("0.7.4", case="dict_extra_keys")
    #: `callback_metrics` holds what a returned dict has under `log` and `progress_bar`, as well as its top level.
    callback_metrics_hold_log_and_bar: bool = outside("0.5.2", "0.5.3", case="era_default_monitors", headline=True)
    #: - True: `callback_metrics` holds everything that steps and `*_epoch_end` methods return.
    #: - False: Of the dicts that steps and `*_epoch_end` methods return, at most training's `log` reaches
    #:   `callback_metrics`, so callbacks do not see a returned `val_loss`.
    returned_dicts_reach_callbacks: bool = before("1.2.6", case="v1_shared_names", headline=True)
    #: Each batch and each evaluation empties `callback_metrics` before it adds its own values.
    callback_metrics_are_replaced: bool = between("0.5.2", "0.5.3.3", case="checkpoint_default_folder")
    #: What `training_step` returned is already in `callback_metrics` when the hooks that end the batch run.
    callback_metrics_precede_batch_end: bool = between("0.10.0", "1.2.6", case="callback_batch_end_sees")

    # The progress bar

    #: The progress bar's loss is the mean over this many steps.
    running_loss_steps: int = changes(100, {"0.7.2": 20}, case="dict_progress_bar")
    #: `trainer.running_loss` is a list of numbers, each the sum of the losses of one optimizer step's batches.
    running_loss_is_a_list: bool = before("0.7.2", case="running_loss_offers_its_window")
    #: The progress bar shows the loss divided by the number of accumulated batches.
    running_loss_stays_divided: bool = between("0.7.2", "0.9.0", case="log_last_rows")
    #: The progress bar shows the loss as:
    #: - "tng_loss": `tng_loss`.
    #: - "loss": `loss`.
    bar_loss_name: str = changes("tng_loss", {"0.4.7": "loss"}, case="dict_progress_bar", headline=True)
    #: The progress bar shows the loss in this format.
    bar_loss_format: str = changes(".3f", {"1.1.0": ".3g"}, case="log_last_rows", harmless=True)
    #: Besides the loss, the progress bar shows:
    #: - (("epoch", "epoch"), ("batch_nb", "batch"), ("v_nb", "version")): `epoch`, `batch_nb` and `v_nb`.
    #: - (("batch_nb", "batch"), ("split_nb", "split"), ("v_nb", "version")): `batch_nb`, `split_nb` and `v_nb`.
    #: - (("batch_idx", "batch"), ("split_idx", "split"), ("v_num", "version")): `batch_idx`, `split_idx` and `v_num`.
    #: - (("split_idx", "split"), ("v_num", "version")): `split_idx` and `v_num`.
    bar_entries: tuple[tuple[str, str], ...] = changes(
        (("epoch", "epoch"), ("batch_nb", "batch"), ("v_nb", "version")),
        {
            "0.5.3": (("batch_nb", "batch"), ("split_nb", "split"), ("v_nb", "version")),
            "0.5.3.3": (("batch_idx", "batch"), ("split_idx", "split"), ("v_num", "version")),
            "0.7.0": (("split_idx", "split"), ("v_num", "version")),
        },
        case="log_entries_add_no_curves",
        harmless=True,
    )
    #: The progress bar shows only the last four characters of a logger's version that is a string.
    bar_shortens_version: bool = since("0.9.0", case="log_last_rows", harmless=True)
    #: The progress bar's title shows the epoch as:
    #: - 0: `current_epoch`.
    #: - 1: `current_epoch + 1`.
    bar_first_epoch: int = changes(1, {"0.8.0": 0, "0.8.2": 1, "0.9.0": 0}, case="log_last_rows", harmless=True)
    #: The progress bar shows the `progress_bar` that `training_epoch_end` returns.
    shows_training_epoch_bar: bool = outside("0.7.2", "0.7.6", case="log_bar_of_epoch_end")
