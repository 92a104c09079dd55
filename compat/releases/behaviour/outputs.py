"""What a step's output means. This is all that the result core needs to know of a release."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since

Aliases = Literal["add", "replace"] | None
BatchWeight = Literal["one", "length", "rows", "first_tensor"]


@behaviours
class OutputStyle:
    """What a step returns."""

    # Returned dicts

    #: - True: What a returned dict holds under `log` goes to the logger, and its entries for the progress bar are shown
    #:   there.
    #: - False: The `log` and `progress_bar` of a returned dict are ignored.
    reads_logging_keys: bool = before("1.3.0", case="v1_log_dicts", headline=True)
    #: A returned dict holds the values for the progress bar under:
    #: - "prog": `prog`.
    #: - "progress": `progress`.
    #: - "progress_bar": `progress_bar`.
    bar_key: str = changes(
        "prog", {"0.5.0": "progress", "0.5.1": "progress_bar"}, case="era_default_monitors", headline=True
    )
    #: The `val_loss` or `loss` of a returned dict:
    #: - None: keeps its own name in `callback_metrics`.
    #: - "replace": is moved to `checkpoint_on` and `early_stop_on`, and overwrites them.
    #: - "add": is copied to `checkpoint_on` and `early_stop_on` where those are missing.
    aliases: Aliases = changes(
        None, {"0.9.1": "replace", "0.10.0": None}, case="dict_log_and_progress_bar", headline=("0.9.1",)
    )
    #: The module has `self.log`. If `training_step` returns a tensor, or a dict without `log` and `progress_bar`,
    #: callbacks do not see that output.
    has_self_log: bool = since("0.10.0", case="dict_self_log_in_training", headline=True)
    #: Up to 1.2, for each batch, `training_epoch_end` gets:
    #: - "flat": the step's callback metrics, in one flat dict.
    #: - "processed": the Trainer's own dict, with `batch_loss` and `log_metrics`.
    #: - "last": the output of the last optimizer's step.
    #: - "nested": the output of every step, in nested lists.
    epoch_end_items: Literal["flat", "processed", "last", "nested"] = changes(
        "flat",
        {"0.7.2": "last", "0.7.4": "flat", "0.8.2": "processed", "0.8.4": "last", "0.9.0": "nested"},
        case="dict_epoch_end_items",
    )

    # Results and `self.log`

    #: A metric `loss` that is logged both on step and on epoch gets the names:
    #: - ("step_{}", "epoch_{}"): `step_loss` and `epoch_loss`.
    #: - ("{}_step", "{}_epoch"): `loss_step` and `loss_epoch`.
    fork_names: tuple[str, str] = changes(
        ("step_{}", "epoch_{}"), {"0.10.0": ("{}_step", "{}_epoch")}, case="result_train_log"
    )
    #: A metric that is logged both on step and on epoch also reaches the logger and the progress bar under its plain
    #: name, without a suffix.
    shows_bare_forked_name: bool = between("0.10.0", "1.0.2", case="bare_forked_name", harmless=True)
    #: After the epoch, under the plain name of a metric that is logged both on step and on epoch, callbacks find:
    #: - "nothing": no value.
    #: - "epoch": the epoch's value.
    #: - "last_step": the last step's value.
    forked_name_holds: Literal["nothing", "epoch", "last_step"] = changes(
        "nothing", {"0.10.0": "epoch", "1.0.2": "last_step"}, case="eval_sanity_rows_and_norms"
    )
    #: Callbacks get an EvalResult's `checkpoint_on` and `early_stop_on` with this prefix.
    evaluation_monitor_prefix: str = changes("val_", {"0.10.0": ""}, case="result_checkpoint_on")
    #: From a `TrainResult` or an `EvalResult`, callbacks get:
    #: - "monitors": only `checkpoint_on` and `early_stop_on`.
    #: - "shown": `checkpoint_on`, `early_stop_on` and whatever goes to the logger or the progress bar.
    #: - "all": every value.
    callbacks_see: Literal["monitors", "shown", "all"] = changes(
        "monitors", {"0.10.0": "shown"}, case="eval_self_log_curve"
    )
    #: In the mean of a metric over a training epoch,
    #: - "one": every batch has the same weight.
    #: - "length": a batch is weighted by `len(batch)`.
    #: - "rows": a batch is weighted by its size, taken as the length of its first item at any depth.
    #: - "first_tensor": a batch is weighted by its size, taken as the length of its first tensor.
    training_batch_weight: BatchWeight = changes(
        "length",
        {"0.10.0": "one", "1.1.0": "rows", "1.6.0": "first_tensor"},
        case="result_uneven_batches",
        headline=True,
    )
    #: In the mean of a metric over a validation or a test, a batch is weighted by:
    #: - "length": `len(batch)`.
    #: - "rows": its size, taken as the length of its first item at any depth.
    #: - "first_tensor": its size, taken as the length of its first tensor.
    evaluation_batch_weight: BatchWeight = changes(
        "length", {"0.10.0": "rows", "1.6.0": "first_tensor"}, case="eval_batch_weights"
    )
    #: If only some batches log a metric, its nth value is weighted in the epoch's mean by the size of the epoch's nth
    #: batch, whichever batch logged it.
    partial_means_take_first_weights: bool = since("0.10.0", case="eval_batch_weights")
