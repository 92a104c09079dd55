"""What a step's output means. This is all that the result core needs to know of a release."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since

Aliases = Literal["add", "replace"] | None
BatchWeight = Literal["one", "length", "rows", "first_tensor"]


@behaviours
class OutputStyle:
    # Returned dicts

    #: What a returned dict holds under `log` goes to the logger, and under `bar_key` to the progress bar.
    reads_logging_keys: bool = before("1.3.0", case="v1_log_dicts")
    #: A returned dict holds the values for the progress bar under this key.
    bar_key: str = changes("prog", {"0.5.0": "progress", "0.5.1": "progress_bar"}, case="era_default_monitors")
    #: A dict's `val_loss` or `loss` is copied to `checkpoint_on` and `early_stop_on`: with "add" only where they are
    #: missing, and with "replace" always, and then it is removed.
    aliases: Aliases = changes(None, {"0.9.1": "replace", "0.10.0": None}, case="dict_log_and_progress_bar")
    #: The module has `self.log`, so a training step's tensor, or its dict without `log` and `progress_bar`, is kept
    #: from callbacks.
    has_self_log: bool = since("0.10.0", case="dict_self_log_in_training")
    #: For each batch, `training_epoch_end` gets the step's callback metrics ("flat"), the Trainer's own dict with
    #: `batch_loss` and `log_metrics` ("processed"), the last optimizer's output ("last"), or every output ("nested").
    epoch_end_items: Literal["flat", "processed", "last", "nested"] = changes(
        "flat",
        {"0.7.2": "last", "0.7.4": "flat", "0.8.2": "processed", "0.8.4": "last", "0.9.0": "nested"},
        case="dict_epoch_end_items",
    )

    # Results and `self.log`

    #: A metric that is logged both on step and on epoch gets these two names.
    fork_names: tuple[str, str] = changes(
        ("step_{}", "epoch_{}"), {"0.10.0": ("{}_step", "{}_epoch")}, case="result_train_log"
    )
    #: A metric that is logged both on step and on epoch also reaches the logger and the bar under its own name.
    shows_bare_forked_name: bool = between("0.10.0", "1.0.2", case="bare_forked_name", harmless=True)
    #: After the epoch, callbacks find this under the own name of a metric that is logged both on step and on epoch.
    forked_name_holds: Literal["nothing", "epoch", "last_step"] = changes(
        "nothing", {"0.10.0": "epoch", "1.0.2": "last_step"}, case="eval_sanity_rows_and_norms"
    )
    #: Callbacks get an EvalResult's `checkpoint_on` and `early_stop_on` with this prefix.
    evaluation_monitor_prefix: str = changes("val_", {"0.10.0": ""}, case="result_checkpoint_on")
    #: Callbacks get a Result's `checkpoint_on` and `early_stop_on` ("monitors"), also what it sends to the logger or
    #: the bar ("shown"), or all of it.
    callbacks_see: Literal["monitors", "shown", "all"] = changes(
        "monitors", {"0.10.0": "shown"}, case="eval_self_log_curve"
    )
    #: In an epoch's mean, a training batch weighs 1, its `len`, the length of its first item at any depth ("rows"), or
    #: the length of its first tensor.
    training_batch_weight: BatchWeight = changes(
        "length", {"0.10.0": "one", "1.1.0": "rows", "1.6.0": "first_tensor"}, case="result_uneven_batches"
    )
    #: A batch of validation or of a test weighs this in an epoch's mean, as under `training_batch_weight`.
    evaluation_batch_weight: BatchWeight = changes(
        "length", {"0.10.0": "rows", "1.6.0": "first_tensor"}, case="eval_batch_weights"
    )
    #: In the mean of a metric that some batches left out, its nth value has the weight of the epoch's nth batch.
    partial_means_take_first_weights: bool = since("0.10.0", case="eval_batch_weights")
