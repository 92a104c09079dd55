"""The sanity check, validation, tests and prediction."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Evaluation:
    """Validation and the sanity check."""

    # The sanity check

    #: The sanity check reads `limit_val_batches` as a number of batches, so the default of 1.0 limits it to one batch.
    sanity_is_bounded_by_limit_value: bool = between("0.9.0", "0.10.0", case="eval_sanity_check", headline=True)
    #: The sanity check takes no more batches of a dataloader than a validation does.
    sanity_is_bounded_by_loader: bool = since("0.10.0", case="eval_which_batches")
    #: A sanity check of 0 steps still starts to iterate over each validation dataloader.
    sanity_runs_without_steps: bool = before("0.4.7", case="trainer_step_limits")
    #: A module with a `validation_step` but no validation dataloader still gets the sanity check's hooks, and the
    #: sanity check's effect on the random state.
    sanity_runs_without_loader: bool = between("0.10.0", "1.5.0", case="sanity_check_without_loader")
    #: With `precision=64`, the sanity check treats every module as if it had a `validation_step`.
    double_precision_adds_steps: bool = between("1.3.0", "1.4.0", case="double_precision_reseeds")
    #: After the sanity check,
    #: - "kept": the random state stays as the sanity check left it.
    #: - "reseeded": the seed of `seed_everything` is set again.
    #: - "restored": the random state is put back to what it was before the sanity check.
    sanity_random_state: Literal["kept", "reseeded", "restored"] = changes(
        "kept", {"1.3.0": "reseeded", "1.6.0": "restored"}, case="v1_loader_draws", headline=True
    )
    #: What the sanity check returns becomes `callback_metrics`.
    sanity_fills_callback_metrics: bool = between("0.8.2", "1.2.6", case="eval_sanity_check")
    #: The sanity check does not reset a logged metric object, so the first validation counts its batches too.
    sanity_stays_in_metric_objects: bool = between("1.0.0", "1.1.0", case="eval_sanity_in_metric_objects")
    #: What the sanity check gives to `self.log(on_step=True)` reaches the logger.
    sanity_logs_steps: bool = between("0.10.0", "1.1.0", case="eval_sanity_rows_and_norms", harmless=True)

    # Results

    #: `validation_step` and `validation_end` are called only if the module's own class defines them, and not if they
    #: are inherited.
    ignores_inherited_validation: bool = between("0.4.4", "0.4.9", case="inherited_validation")
    #: - True: `validation_end` is called once for each validation dataloader, with that dataloader's outputs. There can
    #:   be several dataloaders from 0.4.4.
    #: - False: `validation_end` is called once, with the outputs of all validation dataloaders.
    epoch_end_follows_each_loader: bool = before("0.4.9", case="era_first_releases", headline=True)
    #: The progress bar shows everything that `validation_end` or `test_end` returns.
    evaluation_result_is_the_bar: bool = before("0.5.1", case="era_prog_and_experiment")
    #: Without a `validation_epoch_end` or `test_epoch_end`, each step's output is read as a result of the evaluation.
    #: With such a method, outputs that are None are left out of its list.
    step_outputs_are_results: bool = since(
        "0.9.0",
        case="eval_without_epoch_end",
        headline={
            "0.9.0": "A step can return a `TrainResult` or an `EvalResult`.",
        },
    )
    #: If an evaluation on one dataloader gives several results, only the last result is logged and shown to callbacks.
    lone_loader_has_one_result: bool = between("1.1.0", "1.2.6", case="eval_without_epoch_end")
    #: Before `on_validation_epoch_end` or `on_test_epoch_end`, `callback_metrics` gets:
    #: - "nothing": none of the evaluation's values.
    #: - "flattened": all the evaluation's values, with nested dicts flattened to their innermost keys.
    #: - "results": only an EvalResult's `checkpoint_on` and `early_stop_on`.
    early_callback_metrics: Literal["nothing", "flattened", "results"] = changes(
        "nothing", {"0.9.0": "flattened", "0.10.0": "results"}, case="dict_bare_tensor"
    )
    #: An EvalResult's `checkpoint_on` or `early_stop_on` does not reach callbacks if it is 0.
    drops_zero_monitors: bool = between("0.10.0", "1.0.0", case="monitor_of_zero")


@behaviours
class Testing:
    """`Trainer.test`."""

    #: A test calls the module's `validation_end` or `validation_epoch_end` if the module has no such method for tests.
    test_falls_back_on_validation_end: bool = before("0.7.2", case="data_module")
    #: `test()` without a model loads the best checkpoint's weights.
    test_loads_best_checkpoint: bool = since("0.8.0", case="checkpoint_test_after_fit", headline=True)
    #: - True: `test()` builds a new module from the checkpoint, so the fitted module keeps its last weights.
    #: - False: `test()` tests the fitted module itself, and loads any checkpoint into that module.
    test_rebuilds_module: bool = between("0.8.0", "0.8.5", case="checkpoint_test_after_fit", headline=True)
    #: `test()` raises an error if no best checkpoint was saved, instead of returning an empty dict.
    test_refuses_without_best_checkpoint: bool = since("0.10.0", case="checkpoint_test_without_best")
    #: `test` loads its `ckpt_path` even if it is also given a model. Without a model, `ckpt_path=None` means the best
    #: checkpoint.
    test_restores_checkpoint: bool = since("1.5.0", case="checkpoint_test_after_fit")
    #: `on_test_start` is called even if the test has no batches.
    empty_test_calls_start: bool = between("0.8.0", "0.9.1", case="empty_test_starts", harmless=True)
    #: `test` returns:
    #: - "nothing": None.
    #: - "dict": the last result, as a dict.
    #: - "list": a list of all results.
    test_returns: Literal["nothing", "dict", "list"] = changes(
        "nothing", {"0.8.5": "dict", "0.9.0": "list"}, case="eval_test_returns", harmless=True
    )
    #: With no batches, `test` and `validate` return two empty lists.
    skipped_evaluation_returns_pair: bool = between("1.3.0", "1.4.0", case="validate_without_batches", harmless=True)
    #: A test prints:
    #: - "dict": its results as one dict.
    #: - "bar": only the results that the progress bar shows.
    #: - "each_loader": its results as a dict for each dataloader.
    #: - "table": its results as a table.
    printed_results: Literal["dict", "bar", "each_loader", "table"] = changes(
        "dict",
        {"0.7.0": "bar", "0.7.2": "dict", "0.9.0": "each_loader", "1.6.0": "table"},
        case="results_are_printed",
        harmless=True,
    )
    #: A test prints its results as numbers instead of tensors.
    prints_results_as_numbers: bool = since("1.1.0", case="results_are_printed", harmless=True)


@behaviours
class Prediction:
    """`Trainer.predict`."""

    #: `predict()` without a model loads the best checkpoint's weights.
    prediction_loads_best_checkpoint: bool = since("1.4.0", case="call_of_the_trainer_keeps")
    #: `predict`:
    #: - "never": does not rebuild its dataloaders, so `drop_last` applies.
    #: - "across_ranks": rebuilds its dataloaders in a distributed run, and then keeps the last batch whatever
    #:   `drop_last` says.
    #: - "always": rebuilds its dataloaders in every run, and so keeps the last batch whatever `drop_last` says.
    rebuilds_prediction_loader: Literal["never", "across_ranks", "always"] = changes(
        "never", {"1.3.0": "across_ranks", "1.5.0": "always"}, case="prediction_keeps_last_batch", harmless=True
    )
    #: In `predict`, a dataloader of an IterableDataset loses its batch size.
    predicts_streams_item_by_item: bool = between("1.5.0", "1.5.9", case="stream_predicted_by_item", harmless=True)
    #: The prediction step is given `dataloader_idx` even if there is only one dataloader.
    prediction_is_told_lone_loader: bool = between("1.2.0", "1.4.0", case="v1_prediction_step", harmless=True)
    #: With no batches, `predict` returns None instead of an empty list.
    skipped_prediction_returns_none: bool = since("1.4.0", case="prediction_without_batches", harmless=True)
    #: `predict` returns NumPy arrays in place of tensors.
    predictions_are_arrays: bool = between("1.2.0", "1.3.0", case="v1_prediction_step", harmless=True)
