"""Which values reach the logger, callbacks and the progress bar. A row is one call of the logger's `log_metrics`."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Logging:
    # The logger

    #: A Trainer that is given no logger makes this one.
    default_logger: Literal["none", "test_tube", "tensorboard"] = changes(
        "none", {"0.5.1": "test_tube", "0.5.3.3": "tensorboard"}, case="logger_tensorboard", harmless=True
    )
    #: Rows go through the logger's `agg_and_log_metrics`, and a logger is no longer told its `rank`.
    has_agg_and_log_metrics: bool = since("0.7.2", case="logger_calls", harmless=True)
    #: The logger's `log_graph` is called as a run starts.
    logs_graph: bool = since("0.9.0", case="logger_calls", harmless=True)
    #: The learning rate callback logs an epoch's rates with `global_step` or with the epoch as their step.
    epoch_rates_logged_at: Literal["step", "epoch"] = changes(
        "step", {"0.9.0": "epoch", "1.0.8": "step"}, case="callback_learning_rate_logger", harmless=True
    )
    #: The learning rate callback logs a step's rates only in the batches that get a row.
    step_rates_follow_row_interval: bool = since("1.0.4", case="callback_learning_rate_monitor", harmless=True)

    # Which rows there are

    #: A batch gets a row if the row interval divides its index, the epoch's batches so far, or the fit's steps so far.
    rows_count: Literal["batch_index", "batches_done", "steps_done"] = changes(
        "batch_index", {"0.9.0": "batches_done", "0.10.0": "steps_done"}, case="dict_log_steps", harmless=True
    )
    #: Under automatic optimization, a batch that only accumulates gets no row, and callbacks miss its values.
    rows_wait_for_step: bool = since("1.1.4", case="log_waits_for_window")
    #: Training logs a row that is due even if it has no values.
    logs_empty_training_rows: bool = before("0.9.0", case="logger_calls", harmless=True)
    #: An evaluation with no values for the logger logs a row always, unless its epoch end returned nothing, or never.
    logs_empty_evaluation_rows: Literal["always", "unless_result_is_empty", "never"] = changes(
        "never",
        {"0.5.1": "always", "0.8.4": "unless_result_is_empty", "0.9.0": "always", "0.10.0": "never"},
        case="logger_calls",
        harmless=True,
    )

    # What a row holds

    #: A training row holds what the progress bar shows, and a step's `log` is ignored.
    rows_hold_the_bar: bool = before("0.5.1", case="era_prog_and_experiment", harmless=True)
    #: The Trainer adds `epoch` to the rows of training and of evaluation.
    rows_have_epoch: bool = outside("0.7.0", "0.7.4", case="rows_without_epoch", harmless=True)
    #: A value that is logged as `epoch` takes the place of the Trainer's.
    logged_epoch_wins: bool = since("1.4.0", case="v1_log_options", harmless=True)
    #: This is added to the `epoch` in the row that sums up a training epoch.
    epoch_rows_lead: int = changes(0, {"1.6.0": 1, "1.6.4": 0}, case="v1_shared_names", harmless=True)
    #: A value that is logged as `step` becomes the step of its row.
    logged_step_moves_row: bool = since("0.7.0", case="dict_log_steps", harmless=True)
    #: The step of a training batch's row is `total_batch_idx`, and not `global_step`.
    step_rows_count_batches: bool = between("1.1.0", "1.1.4", case="dict_track_grad_norm", harmless=True)
    #: The step of an evaluation batch's row is its index, on a curve for each epoch; or a running count, of all loaders
    #: or of each.
    evaluation_rows_count: Literal["batch_index", "all_loaders", "each_loader"] = changes(
        "batch_index", {"1.4.0": "all_loaders", "1.6.4": "each_loader"}, case="v1_log_curves", harmless=True
    )
    #: The row of an evaluation's `self.log` values has no `epoch`, and a logged `step` does not move it.
    evaluation_row_has_fixed_step: bool = between("0.10.0", "1.0.4", case="evaluation_row_without_epoch", harmless=True)

    # `logged_metrics` and `callback_metrics`

    #: `logged_metrics` holds only numbers, and no tensors.
    logged_metrics_are_floats: bool = before("1.1.0", case="log_last_rows")
    #: `logged_metrics` holds the `epoch` that the Trainer adds to a row.
    logged_metrics_hold_epoch: bool = before("1.5.0", case="log_last_rows")
    #: `logged_metrics` holds the last row alone.
    logged_metrics_are_last_row: bool = between("0.9.0", "0.10.0", case="log_last_rows")
    #: `callback_metrics` holds numbers, and not tensors.
    callback_metrics_are_floats: bool = before("0.7.4", case="dict_extra_keys")
    #: `callback_metrics` holds what a dict has under `log` and `progress_bar`, and not only its top level.
    callback_metrics_hold_log_and_bar: bool = outside("0.5.2", "0.5.3", case="era_default_monitors")
    #: `callback_metrics` holds all that steps and epoch ends return, and not only training's `log`.
    returned_dicts_reach_callbacks: bool = before("1.2.6", case="v1_shared_names")
    #: Each batch and each evaluation empties `callback_metrics` before it adds its own values.
    callback_metrics_are_replaced: bool = between("0.5.2", "0.5.3.3", case="checkpoint_default_folder")
    #: `callback_metrics` holds what a training step returned by the time that the batch's closing hooks run.
    callback_metrics_precede_batch_end: bool = between("0.10.0", "1.2.6", case="callback_batch_end_sees")

    # The progress bar

    #: The bar's loss is the mean over this many steps.
    running_loss_steps: int = changes(100, {"0.7.2": 20}, case="dict_progress_bar")
    #: `trainer.running_loss` is a list of numbers, and each is the sum over the batches since the step before.
    running_loss_is_a_list: bool = before("0.7.2", case="running_loss_offers_its_window")
    #: The bar's loss stays divided by the number of accumulated batches.
    running_loss_stays_divided: bool = between("0.7.2", "0.9.0", case="log_last_rows")
    #: The bar shows the loss under this name.
    bar_loss_name: str = changes("tng_loss", {"0.4.7": "loss"}, case="dict_progress_bar")
    #: The bar shows the loss in this format.
    bar_loss_format: str = changes(".3f", {"1.1.0": ".3g"}, case="log_last_rows", harmless=True)
    #: Beside the loss, the bar has these entries of its own, each given as its name and what it shows.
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
    #: The bar shows only the last four characters of a logger's version that is text.
    bar_shortens_version: bool = since("0.9.0", case="log_last_rows", harmless=True)
    #: The bar's title adds this to `current_epoch`.
    bar_first_epoch: int = changes(1, {"0.8.0": 0, "0.8.2": 1, "0.9.0": 0}, case="log_last_rows", harmless=True)
    #: The bar shows the `progress_bar` that `training_epoch_end` returns.
    shows_training_epoch_bar: bool = outside("0.7.2", "0.7.6", case="log_bar_of_epoch_end")
