"""Which values reach the logger's rows, the callbacks and the progress bar."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Logging:
    default_logger: Literal["none", "test_tube", "tensorboard"] = changes(
        "none", {"0.5.1": "test_tube", "0.5.3.3": "tensorboard"}, harmless=True
    )
    #: The count that decides which batches get a row.
    rows_count: Literal["batch_index", "batches_done", "steps_done"] = changes(
        "batch_index", {"0.9.0": "batches_done", "0.10.0": "steps_done"}, case="dict_log_steps", harmless=True
    )
    #: Before, its rows kept to their interval.
    fast_dev_run_logs_each_batch: bool = since("0.5.2", harmless=True)
    rows_hold_the_bar: bool = before("0.5.1", case="era_prog_and_experiment", harmless=True)
    step_entry_sets_x: bool = since("0.7.0", harmless=True)
    #: under automatic optimization, no row is logged while accumulating
    rows_wait_for_window: bool = since("1.1.4", harmless=True)
    #: the x of a training row is `total_batch_idx`
    step_rows_count_batches: bool = between("1.1.0", "1.1.4", case="v1_patch_epochs", harmless=True)
    #: added to the `epoch` in the row of a training epoch
    epoch_rows_lead: int = changes(0, {"1.6.0": 1, "1.6.4": 0}, harmless=True)
    #: such a row holds only `epoch`
    logs_empty_training_rows: bool = before("0.9.0", harmless=True)
    logs_empty_evaluation_rows: Literal["always", "unless_result_is_empty", "never"] = changes(
        "never",
        {"0.5.1": "always", "0.8.4": "unless_result_is_empty", "0.9.0": "always", "0.10.0": "never"},
        harmless=True,
    )
    loggers_aggregate: bool = since("0.7.2", harmless=True)
    logs_graph: bool = since("0.9.0", harmless=True)
    logged_metrics_are_floats: bool = before("1.1.0")
    callback_metrics_are_floats: bool = before("0.7.4", case="dict_extra_keys")
    #: before, only an output's top level
    callback_metrics_hold_log_and_bar: bool = outside("0.5.2", "0.5.3", case="era_default_monitors")
    callback_metrics_are_replaced: bool = between("0.5.2", "0.5.3.3")
    callback_metrics_precede_batch_end: bool = between("0.10.0", "1.2.6")
    callback_metrics_hold_grad_norms: bool = since("0.10.0", case="eval_sanity_rows_and_norms", harmless=True)
    running_loss_steps: int = changes(100, {"0.7.2": 20}, case="dict_progress_bar")
    running_loss_is_a_list: bool = before("0.7.2")
    bar_loss_name: str = changes("tng_loss", {"0.4.7": "loss"})
    bar_loss_format: str = changes(".3f", {"1.1.0": ".3g"}, harmless=True)
    #: The bar's own entries beside the loss: its name for each, and what it shows.
    bar_entries: tuple[tuple[str, str], ...] = changes(
        (("epoch", "epoch"), ("batch_nb", "batch"), ("v_nb", "version")),
        {
            "0.5.3": (("batch_nb", "batch"), ("split_nb", "split"), ("v_nb", "version")),
            "0.5.3.3": (("batch_idx", "batch"), ("split_idx", "split"), ("v_num", "version")),
            "0.7.0": (("split_idx", "split"), ("v_num", "version")),
        },
        harmless=True,
    )
    bar_shortens_version: bool = since("0.9.0", harmless=True)
    bar_first_epoch: int = changes(1, {"0.8.0": 0, "0.8.2": 1, "0.9.0": 0}, harmless=True)
    epoch_rates_logged_at: Literal["step", "epoch"] = changes(
        "step", {"0.9.0": "epoch", "1.0.8": "step"}, case="callback_learning_rate_logger", harmless=True
    )
    step_rates_follow_row_interval: bool = since("1.0.4", harmless=True)
    #: Of the optimizers that a hook logged for in one batch, only the last has its values in the row.
    row_has_last_optimizer: bool = between("1.1.0", "1.1.2")
    #: An EvalResult's `checkpoint_on` or `early_stop_on` does not reach callbacks if it is 0.
    drops_zero_monitors: bool = between("0.10.0", "1.0.0")
    #: Of the dicts that an evaluation of one loader returns, only the last is read.
    lone_loader_has_one_result: bool = between("1.1.0", "1.2.6")
    #: `logged_metrics` has the `epoch` that the Trainer adds to a row.
    remembers_added_epoch: bool = before("1.5.0")
    #: It holds the last row alone.
    remembers_last_row_only: bool = between("0.9.0", "0.10.0")
    #: With no batches, `test` and `validate` return two empty lists.
    skipped_evaluation_returns_pair: bool = between("1.3.0", "1.4.0", harmless=True)
    #: Training and evaluation rows get an `epoch`.
    rows_have_epoch: bool = outside("0.7.0", "0.7.4", harmless=True)
    #: The row of an evaluation's `self.log` values has no `epoch`, and a logged `step` does not move it.
    evaluation_row_has_fixed_step: bool = between("0.10.0", "1.0.4", harmless=True)
    #: The `progress_bar` that `training_epoch_end` returns is shown.
    shows_training_epoch_bar: bool = outside("0.7.2", "0.7.6")
    #: `training_epoch_end` gets an empty dict for a batch that was None, or that a hook abandoned.
    untrained_batch_leaves_item: bool = between("0.7.2", "0.8.2")
    #: Under manual optimization, the outputs of an epoch still have a list for each optimizer.
    manual_outputs_keep_slots: bool = between("1.0.0", "1.3.0")
    #: The bar's loss stays divided by the number of accumulated batches.
    running_loss_stays_divided: bool = between("0.7.2", "0.9.0")
    #: The logger was handed each row without its values.
    rows_lost_their_values: bool = between("0.5.1", "0.5.1.3", harmless=True)
