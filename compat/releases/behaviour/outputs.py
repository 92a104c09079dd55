"""What a step's output means. This is all that the result core needs to know of a release."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since

Aliases = Literal["add", "replace"] | None
BatchWeight = Literal["one", "length", "rows", "first_tensor"]


@behaviours
class OutputStyle:
    bar_key: str = changes("prog", {"0.5.0": "progress", "0.5.1": "progress_bar"})
    #: What `trainer.callback_metrics` shows of `checkpoint_on` and `early_stop_on` for a dict.
    aliases: Aliases = changes(None, {"0.9.1": "replace", "0.10.0": None})
    #: A tensor, or a dict without `log` and `progress_bar`, is kept from callbacks.
    plain_outputs_use_self_log: bool = since("0.10.0", case="dict_self_log_in_training")
    #: `log` and `progress_bar`
    reads_logging_keys: bool = before("1.3.0", case="v1_log_dicts")
    #: The two names of a metric that is logged on step and on epoch.
    fork_names: tuple[str, str] = changes(
        ("step_{}", "epoch_{}"), {"0.10.0": ("{}_step", "{}_epoch")}, case="result_train_log"
    )
    #: Such a metric also goes to the logger and the bar under its own name, as a step's value and as the epoch's.
    shows_bare_forked_name: bool = between("0.10.0", "1.0.2", harmless=True)
    #: What callbacks find under such a metric's own name when the epoch has ended.
    forked_name_holds: Literal["nothing", "epoch", "last_step"] = changes(
        "nothing", {"0.10.0": "epoch", "1.0.2": "last_step"}
    )
    evaluation_monitor_prefix: str = changes("val_", {"0.10.0": ""}, case="result_checkpoint_on")
    #: "shown" is whatever a Result sends to the logger or the bar.
    callbacks_see: Literal["monitors", "shown", "all"] = changes("monitors", {"0.10.0": "shown"})
    training_batch_weight: BatchWeight = changes(
        "length", {"0.10.0": "one", "1.1.0": "rows", "1.6.0": "first_tensor"}, case="result_uneven_batches"
    )
    evaluation_batch_weight: BatchWeight = changes("length", {"0.10.0": "rows", "1.6.0": "first_tensor"})
    #: A metric that some batches left out gets an unweighted mean.
    partial_means_are_plain: bool = since("0.10.0")
    #: The items of `training_epoch_end`. "processed" has the keys `batch_loss`, `pbar_on_batch_end`, `log_metrics`,
    #: `callback_metrics` and `hiddens`.
    epoch_end_items: Literal["flat", "processed", "last", "nested"] = changes(
        "flat",
        {"0.7.2": "last", "0.7.4": "flat", "0.8.2": "processed", "0.8.4": "last", "0.9.0": "nested"},
        case="dict_training_epoch_end",
    )
