"""The sanity check, validation, tests and prediction."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Evaluation:
    #: so the default share of 1.0 means one batch
    sanity_is_bounded_by_limit_value: bool = between("0.9.0", "0.10.0", case="eval_sanity_check")
    sanity_is_bounded_by_loader: bool = since("0.10.0")
    #: A validation step without a loader still gets the sanity check's hooks, and what it does to the random state.
    sanity_runs_without_loader: bool = between("0.10.0", "1.5.0")
    #: With `precision=64`, every module counts as having that step.
    double_precision_adds_steps: bool = between("1.3.0", "1.4.0")
    #: With 0 steps it still starts each loader.
    sanity_runs_without_steps: bool = before("0.4.7")
    sanity_fills_callback_metrics: bool = between("0.8.2", "1.2.6")
    #: "reseeded": `seed_everything`'s seed is set again after the check. "restored": its draws are undone.
    sanity_random_state: Literal["kept", "reseeded", "restored"] = changes(
        "kept", {"1.3.0": "reseeded", "1.6.0": "restored"}, case="v1_loader_draws"
    )
    #: At a limit: one batch is fetched in vain, none is, or each is fetched one ahead.
    evaluation_fetches: Literal["one_more", "exactly", "ahead", "ahead_in_streams"] = changes(
        "one_more", {"1.4.0": "exactly", "1.5.0": "ahead", "1.6.0": "ahead_in_streams"}
    )
    none_batch_ends_evaluation: bool = since("1.4.0")
    #: else only a training step's `log` does
    returned_dicts_reach_callbacks: bool = before("1.2.6")
    #: Nothing computes or resets a logged metric object, so the first validation counts these batches too.
    sanity_stays_in_metric_objects: bool = between("1.0.0", "1.1.0", case="eval_sanity_in_metric_objects")
    #: of `self.log(on_step=True)`
    sanity_logs_steps: bool = between("0.10.0", "1.1.0", case="eval_sanity_rows_and_norms", harmless=True)
    #: Without an epoch end each step's output counts as a result, and None is none.
    step_outputs_are_results: bool = since("0.9.0", case="eval_without_epoch_end")
    evaluation_result_is_the_bar: bool = before("0.5.1", case="era_prog_and_experiment")
    #: and gets that one's outputs alone
    epoch_end_follows_each_loader: bool = before("0.4.9", case="era_first_releases")
    #: The logger gets the last batch's `self.log` values, and only callbacks get their means.
    logs_last_evaluation_batch: bool = between("0.10.0", "1.0.2", case="eval_self_log_curve")
    #: `validation_step` and `validation_end` count only if the module's own class defines them.
    ignores_inherited_validation: bool = between("0.4.4", "0.4.9")
    test_falls_back_on_validation_end: bool = before("0.7.2")
    #: What reaches callbacks ahead of `on_*_epoch_end`.
    early_callback_metrics: Literal["nothing", "flattened", "results"] = changes(
        "nothing", {"0.9.0": "flattened", "0.10.0": "results"}, case="dict_bare_tensor"
    )
    test_returns: Literal["nothing", "dict", "list"] = changes(
        "nothing", {"0.8.5": "dict", "0.9.0": "list"}, case="eval_test_returns", harmless=True
    )
    #: How a test prints its results: one dict; only what the bar shows; a dict for each loader; or a table.
    printed_results: Literal["dict", "bar", "each_loader", "table"] = changes(
        "dict", {"0.7.0": "bar", "0.7.2": "dict", "0.9.0": "each_loader", "1.6.0": "table"}, harmless=True
    )
    #: Before, it printed tensors.
    prints_results_as_numbers: bool = since("1.1.0", harmless=True)
    test_loads_best_checkpoint: bool = since("0.8.0", case="checkpoint_test_after_fit")
    #: from that checkpoint, so the fitted one keeps its last weights
    test_rebuilds_module: bool = between("0.8.0", "0.8.5")
    #: else it tests nothing, and returns an empty dict
    test_refuses_without_best_checkpoint: bool = since("0.10.0")
    #: A `ckpt_path` counts beside a model too, None means the best, and it is restored as for a fit.
    test_restores_checkpoint: bool = since("1.5.0")
    #: and so does a test without results
    fit_returns_one: bool = before("1.3.0", harmless=True)
    #: the Trainer's method; `setup` and `teardown` are then told which method runs
    has_validate: bool = since("1.3.0", harmless=True)
    prediction_loads_best_checkpoint: bool = since("1.4.0")
    #: When a prediction's loader is built again, so that it keeps its last batch whatever `drop_last` says.
    rebuilds_prediction_loader: Literal["never", "across_ranks", "always"] = changes(
        "never", {"1.3.0": "across_ranks", "1.5.0": "always"}, harmless=True
    )
    #: of NumPy, from a method that is named `predict`
    predictions_are_arrays: bool = between("1.2.0", "1.3.0", harmless=True)
    #: its index, 0
    prediction_is_told_lone_loader: bool = between("1.2.0", "1.4.0", harmless=True)
    #: A prediction's loader of an iterable data set loses its batch size.
    predicts_streams_item_by_item: bool = between("1.5.0", "1.5.9", harmless=True)
    #: `on_test_start` comes before the test is found to have no batches.
    announces_empty_test: bool = between("0.8.0", "0.9.1", harmless=True)
